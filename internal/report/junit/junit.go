// Package junit writes checks as the JUnit XML that CI systems show.
package junit

import (
	"encoding/xml"
	"io"
	"os"

	"github.com/tomogl/tomogl/internal/sys/version"
)

// Suite is the checks of one device or one scan.
type Suite struct {
	Name string `xml:"name,attr"`
	counts
	Properties []Property `xml:"properties>property"`
	Cases      []Case     `xml:"testcase"`
	// Log is text that belongs to no one check.
	Log string `xml:"system-err,omitempty"`
}

// Property is a fact about a suite.
type Property struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

// Case is one check. It has passed unless it has a failure or an error, or was skipped.
type Case struct {
	Class   string  `xml:"classname,attr"` // the suite's name is filled in
	Name    string  `xml:"name,attr"`
	Seconds float64 `xml:"time,attr"`
	Failure *Reason `xml:"failure"`
	Error   *Reason `xml:"error"`
	Skipped *Reason `xml:"skipped"`
	Output  string  `xml:"system-out,omitempty"`
}

// Reason says why a check did not pass.
type Reason struct {
	Message string `xml:"message,attr"`
}

type counts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

func (n *counts) add(c Case) {
	n.Tests++
	switch {
	case c.Failure != nil:
		n.Failures++
	case c.Error != nil:
		n.Errors++
	case c.Skipped != nil:
		n.Skipped++
	}
}

// start is how every report begins.
const start = xml.Header + `<testsuites name="tomogl"`

// Write writes a report.
func Write(w io.Writer, suites []Suite) error {
	report := struct {
		XMLName xml.Name `xml:"testsuites"`
		Name    string   `xml:"name,attr"`
		counts
		Suites []Suite `xml:"testsuite"`
	}{Name: "tomogl"}
	for _, suite := range suites {
		cases := suite.Cases
		suite.Cases = nil
		suite.Properties = append([]Property{{"version", version.Text()}}, suite.Properties...)
		for _, c := range cases {
			c.Class = suite.Name
			suite.Cases = append(suite.Cases, c)
			suite.add(c)
			report.add(c)
		}
		report.Suites = append(report.Suites, suite)
	}
	text, err := xml.MarshalIndent(report, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(text)+"\n")
	}
	return err
}

// MayReplace reports whether a file is absent, empty, or one that [Write] wrote.
func MayReplace(path string) bool {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return true
	case !info.Mode().IsRegular(): // opening a pipe would wait
		return false
	case info.Size() == 0:
		return true
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	found := make([]byte, len(start))
	_, err = io.ReadFull(file, found)
	return err == nil && string(found) == start
}
