//go:build cgo && !darwin

package shaders

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/gpu/glctx"
)

// loans are the staging areas that callers keep their own samples and slices in.
type loans struct {
	mutex sync.Mutex
	all   []*glctx.Staging
}

func (e *glEngine) lend(n int, anywhere bool) (data []byte, release func(), err error) {
	switch {
	case !e.context.Limits.Storage:
		return nil, nil, errors.New("this driver cannot keep a buffer mapped")
	case n < 1 || n > mostBuffer:
		return nil, nil, fmt.Errorf("a GPU lends 1 byte to %d MiB at a time, not %d bytes", mostBuffer>>20, n)
	}
	q, staging := e.context.NewQueue(), new(glctx.Staging)
	var made glctx.Fence // other contexts may use it only after that
	err = cmp.Or(q.Stage(staging, n, glctx.Both, anywhere), q.Mark(&made), made.Wait(context.Background()))
	if err != nil {
		return nil, nil, err
	}
	e.loans.mutex.Lock()
	defer e.loans.mutex.Unlock()
	e.loans.all = append(e.loans.all, staging)
	return staging.Data[:n:n], func() {
		e.loans.mutex.Lock()
		e.loans.all = slices.DeleteFunc(e.loans.all, func(other *glctx.Staging) bool { return other == staging })
		e.loans.mutex.Unlock()
		q.Free(staging)
		_ = q.Submit() // fails only if the device is gone
	}, nil
}

// find returns the part of a loan that data is.
func (l *loans) find(data []byte) (glctx.Part, bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, staging := range l.all {
		if part, found := staging.Find(data); found {
			return part, true
		}
	}
	return glctx.Part{}, false
}

// planes returns the parts that hold an array in C order, or nil unless it is in a loan and has gaps only
// between its planes.
func (l *loans) planes(a array.Array) (parts []glctx.Part) {
	all, found := l.find(a.Data)
	if !found || a.Shape[2] > 1 && a.Strides[2] != 1 || a.Shape[1] > 1 && a.Strides[1] != a.Shape[2] {
		return nil
	}
	size, plane := a.Type.Size(), a.Shape[1]*a.Shape[2]
	if a.Strides[0] == plane {
		return []glctx.Part{all.Cut(a.Offset*size, a.Len()*size)}
	}
	for i := range a.Shape[0] {
		parts = append(parts, all.Cut((a.Offset+i*a.Strides[0])*size, plane*size))
	}
	return parts
}
