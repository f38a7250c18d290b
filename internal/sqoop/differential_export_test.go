//go:build differential

package sqoop_test

var exportCases = []differential{}
