package jsonobject_test

import (
	"encoding/json"
	"testing"

	"github.com/tomogl/tomogl/internal/format/jsonobject"
)

func TestJoinedObjectsKeepTheirOrder(t *testing.T) {
	got, err := json.Marshal(jsonobject.Joined{
		jsonobject.Object{{Key: "z", Value: []int{1}}, {Key: "a", Value: nil}}, struct{}{},
		struct{ M map[string]int }{map[string]int{"k": 2}},
	})
	if want := `{"z":[1],"a":null,"M":{"k":2}}`; err != nil || string(got) != want {
		t.Errorf("got %s, want %s: %v", got, want, err)
	}
	if _, err := jsonobject.Of([]int{1}); err == nil {
		t.Error("a list is taken for an object")
	}
}
