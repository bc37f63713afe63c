// Package release holds the tests that keep the command compatible with its release.
//
// They drive only the built binary and import nothing from the module, so no refactoring touches them. What they
// expect is in testdata/release at the top of the repository. With -released BINARY they record it afresh from that
// binary; scripts/pin-release.sh does so for a commit.
package release
