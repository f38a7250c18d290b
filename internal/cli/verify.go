package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rowfold/rowfold"
)

func verifyCommand() *cobra.Command {
	var o rowfold.VerifyOptions
	cmd := &cobra.Command{
		Use:     "verify SOURCE TARGET",
		Short:   "Compare a database with a target, and name each row that differs",
		Example: "  rowfold verify examples/school.sql school.rowfold",
		Args:    arguments(2, 2),
	}
	resources, asJSON := addResourceFlags(cmd, &o.Resources), jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		display, err := resources.start(cmd)
		if err != nil {
			return err
		}
		out := cmd.OutOrStdout()
		report := struct {
			*rowfold.Verification
			Differences []rowfold.Difference `json:"differences"`
		}{Differences: []rowfold.Difference{}}
		o.Source, o.Target = args[0], args[1]
		o.Difference = func(d rowfold.Difference) {
			if *asJSON {
				report.Differences = append(report.Differences, d)
				return
			}
			display.clear()
			fmt.Fprintln(out, differenceLine(d))
		}
		report.Verification, err = rowfold.Verify(cmd.Context(), o)
		display.clear()
		switch {
		case err != nil:
		case *asJSON:
			err = printJSON(out, report)
		case report.Equal:
			_, err = fmt.Fprintf(out, "The target equals the source: %s of %s.\n", count(report.Rows, "row"), count(report.Tables, "table"))
		default:
			_, err = fmt.Fprintf(out, "The target differs from the source: %d changed, %d missing, %d extra.\n", report.Changed, report.Missing, report.Extra)
		}
		if err == nil && !report.Equal {
			return errQuiet
		}
		return err
	}
	return cmd
}

func differenceLine(d rowfold.Difference) string {
	line := fmt.Sprintf("%-8s %s", d.Kind, d.Table)
	switch {
	case d.Key == "":
		return line + ": the whole table"
	case d.Index != "":
		return fmt.Sprintf("%s: in its index %s, %s", line, d.Index, d.Key)
	case d.Columns != nil:
		return fmt.Sprintf("%s: %s (%s)", line, d.Key, strings.Join(d.Columns, ", "))
	}
	return fmt.Sprintf("%s: %s (row key %s)", line, d.Key, d.Row)
}
