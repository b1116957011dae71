// Package repotest holds the tests of the project as a whole: which way imports point, that
// public packages have examples, and that the docs' commands run.
package repotest
