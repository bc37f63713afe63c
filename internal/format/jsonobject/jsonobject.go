// Package jsonobject handles JSON objects whose members keep their order, which Go's maps do not.
package jsonobject

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// Member is a key and its value.
type Member struct {
	Key   string
	Value any
}

// Object is written as a JSON object.
type Object []Member

// MarshalJSON implements [json.Marshaler].
func (o Object) MarshalJSON() ([]byte, error) {
	text := []byte{'{'}
	for i, member := range o {
		key, badKey := marshal(member.Key)
		value, err := marshal(member.Value)
		if err = errors.Join(badKey, err); err != nil {
			return nil, err
		}
		if i > 0 {
			text = append(text, ',')
		}
		text = fmt.Appendf(text, "%s:%s", key, value)
	}
	return append(text, '}'), nil
}

// marshal leaves it to the outermost encoder whether <, > and & are escaped.
func marshal(value any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return text.Bytes(), err
}

// Of returns the members of the objects that some values are written as. Each Value is a [json.RawMessage].
func Of(values ...any) (Object, error) {
	var all Object
	for _, value := range values {
		text, err := marshal(value)
		if err != nil {
			return nil, err
		}
		decoder := json.NewDecoder(bytes.NewReader(text))
		if start, _ := decoder.Token(); start != json.Delim('{') {
			return nil, fmt.Errorf("%.40s is not a JSON object", text)
		}
		for decoder.More() {
			var member json.RawMessage
			key, unread := decoder.Token()
			if err := errors.Join(unread, decoder.Decode(&member)); err != nil {
				return nil, err
			}
			all = append(all, Member{fmt.Sprint(key), member})
		}
	}
	return all, nil
}

// Joined is written as one object with the members of all its values.
type Joined []any

// MarshalJSON implements [json.Marshaler].
func (j Joined) MarshalJSON() ([]byte, error) {
	all, err := Of(j...)
	if err != nil {
		return nil, err
	}
	return all.MarshalJSON()
}
