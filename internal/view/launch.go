package view

import (
	"errors"
	"fmt"
	"html"
	"io"
	"os"
	"runtime"

	"github.com/pkg/browser"
)

// HasScreen reports whether a browser could show here. Without one, a text browser would take the terminal.
func HasScreen() bool {
	return runtime.GOOS != "linux" || os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") != ""
}

// Launch opens an address in the user's browser, and returns the function that tidies up after it.
// Every user can read a command's arguments, so the token goes by way of a file that only its owner can.
func Launch(address string) (tidy func(), err error) {
	file, err := os.CreateTemp("", "tomogl-view-*.html")
	if err != nil {
		return func() {}, err
	}
	_, err = fmt.Fprintf(file, `<!doctype html><meta http-equiv="refresh" content="0;url=%s">`, html.EscapeString(address))
	if err = errors.Join(err, file.Close()); err == nil {
		browser.Stdout, browser.Stderr = io.Discard, io.Discard
		// A browser that is not yet running may not return until it is closed.
		go func() { _ = browser.OpenFile(file.Name()) }() // the address has been printed
	}
	return func() { _ = os.Remove(file.Name()) }, err
}
