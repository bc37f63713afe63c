package view

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/tomogl/tomogl/internal/decide"
	"github.com/tomogl/tomogl/internal/sys/mem"
)

// answer is sent as the length of its JSON in four bytes, that JSON, and then each picture's samples. All is little-endian.
type answer struct {
	Facts    any       `json:"facts"`
	Pictures []picture `json:"pictures"`
	// spare, if it has room, takes the first picture's samples once they are sent.
	spare chan<- []float32
}

// picture is an image, with the places of its samples in the coordinates that the user knows.
type picture struct {
	Width  int `json:"width"`
	Height int `json:"height"`
	// First is the place of the first sample's middle, and Step how far apart the samples are, across and down.
	First   [2]float64 `json:"first"`
	Step    [2]float64 `json:"step"`
	samples []float32
}

func pictureOf(image decide.Image) picture {
	step := float64(image.Step)
	return picture{image.Width, len(image.Samples) / image.Width, [2]float64{float64(image.Left), 0}, [2]float64{step, step}, image.Samples}
}

// write returns an error only if it has sent nothing.
func (a answer) write(w http.ResponseWriter) error {
	head, err := json.Marshal(a)
	if err != nil {
		return err
	}
	head = append(head, strings.Repeat(" ", -len(head)&3)...) // so that the page can use the samples in place
	parts := [][]byte{binary.LittleEndian.AppendUint32(nil, uint32(len(head))), head}
	length := 4 + len(head)
	for _, p := range a.Pictures {
		parts, length = append(parts, mem.Cast[byte](p.samples)), length+4*len(p.samples)
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Length", fmt.Sprint(length))
	for _, part := range parts {
		_, _ = w.Write(part) // a page that has gone wants no answer
	}
	if a.spare != nil {
		select {
		case a.spare <- a.Pictures[0].samples:
		default:
		}
	}
	return nil
}
