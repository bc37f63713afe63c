package view

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
)

// changes are the settings that were changed on the page, by name. An empty text stands for the default.
type changes map[string]string

func (c changes) without(name string) changes {
	rest := maps.Clone(c)
	delete(rest, name)
	return rest
}

// explain returns a refusal with a reason for each bad value among some changes, which have failed with err.
// The engine stops at the first, so it takes back one change after another, and asks check about the rest.
func explain(ctx context.Context, c changes, err error, check func(changes) error) error {
	all := &refusalError{Text: err.Error(), status: http.StatusUnprocessableEntity}
	var blamed []string
	for err != nil && ctx.Err() == nil {
		err = firstOf(err)
		text, named := err.Error(), namedIn(err.Error())
		var name string
		if own := (*refusalError)(nil); errors.As(err, &own) && len(own.Reasons) > 0 {
			name, named, all.status = own.Reasons[0].Setting, nil, min(all.status, own.status)
			err = check(c.without(name))
		} else {
			name, err = blame(c, err, check)
		}
		// What names a value that was taken back may be due to that.
		if !slices.ContainsFunc(named, func(name string) bool { return slices.Contains(blamed, name) }) {
			all.Reasons = append(all.Reasons, remark{Text: text, Setting: cmp.Or(append([]string{name}, named...)...)})
		}
		c, blamed = c.without(name), append(blamed, name)
	}
	return all
}

// blame returns the change without which an error is gone, or else the first that it names, and the error without
// that one. If there is no such change, it returns neither.
func blame(c changes, err error, check func(changes) error) (name string, next error) {
	named := slices.DeleteFunc(namedIn(err.Error()), func(name string) bool { _, changed := c[name]; return !changed })
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(c)), func(name string) bool { return slices.Contains(named, name) })
	for _, name := range slices.Concat(named, others) {
		if next := check(c.without(name)); next == nil || !alike(err.Error(), firstOf(next).Error()) {
			return name, next
		}
	}
	if len(named) == 0 {
		return "", nil
	}
	return named[0], check(c.without(named[0]))
}

// alike reports whether two messages are about one thing, though their numbers may differ.
func alike(a, b string) bool {
	others := flag.FindAllString(b, -1)
	return a == b || slices.ContainsFunc(flag.FindAllString(a, -1), func(name string) bool { return slices.Contains(others, name) })
}

func firstOf(err error) error {
	if joined := interface{ Unwrap() []error }(nil); errors.As(err, &joined) {
		return firstOf(joined.Unwrap()[0])
	}
	return err
}
