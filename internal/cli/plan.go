package cli

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/rowfold/rowfold"
	"github.com/rowfold/rowfold/internal/format"
	"github.com/rowfold/rowfold/plan"
)

// planFlags are the flags that plan and migrate share.
type planFlags struct {
	options *rowfold.PlanOptions
	file    string
	cmd     *cobra.Command
}

func addPlanFlags(cmd *cobra.Command, o *rowfold.PlanOptions) *planFlags {
	f := &planFlags{options: o, cmd: cmd}
	cmd.Flags().StringSliceVar(&o.Tables, "tables", nil, "only these tables, as `a,b`")
	choiceFlag(cmd, &o.Fold, "fold", "fold children this way wherever they allow it (default columns)", plan.Columns, plan.Versions, plan.Rows)
	cmd.Flags().StringVar(&f.file, "plan", "", "use the plan in `FILE` instead of proposing one")
	cmd.Flags().StringArrayVar(&o.Logs, "log", nil, "plan for the query log in `FILE` (- for standard input, server for the source's statistics); may be repeated")
	cmd.Flags().BoolVar(&o.NoInfer, "no-infer", false, "use only the foreign keys that the database declares")
	cmd.MarkFlagsMutuallyExclusive("fold", "plan")
	return f
}

// run completes the options and calls job. A fault in the plan gets the name of its file.
func (f *planFlags) run(source string, job func() error) (err error) {
	f.options.Source, f.options.Stdin = source, f.cmd.InOrStdin()
	if f.file != "" {
		f.options.Plan, err = readPlan(f.file)
	}
	if err == nil {
		err = job()
	}
	return inPlanFile(f.file, err)
}

func inPlanFile(name string, err error) error {
	if fault := new(plan.Error); name != "" && errors.As(err, &fault) {
		return fmt.Errorf("%s: %w", name, fault)
	}
	return err
}

func readPlan(name string) (*plan.Plan, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, fmt.Errorf("cannot read the plan: %w", err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, plan.MaxFileSize+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read the plan: %w", err)
	}
	return plan.Parse(text)
}

func planCommand() *cobra.Command {
	var o rowfold.PlanOptions
	var output string
	cmd := &cobra.Command{
		Use:   "plan SOURCE",
		Short: "Propose the target schema and the mapping, with reasons, and move nothing",
		Example: `  rowfold plan postgres://app@db/shop --log postgresql.log -o plan.yaml
  rowfold migrate postgres://app@db/shop --plan plan.yaml`,
		Args: arguments(1, 1),
	}
	flags, asJSON := addPlanFlags(cmd, &o), jsonFlag(cmd)
	cmd.Flags().StringVarP(&output, "output", "o", "", "write the plan to `FILE`")
	memory := rowfold.DefaultMemory
	memoryFlag(cmd, &memory)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		holdMemory(memory)
		return flags.run(args[0], func() error {
			p, err := rowfold.Plan(cmd.Context(), o)
			if err != nil {
				return err
			}
			printNotes(cmd, p.Forecast.Notes)
			text, err := p.YAML()
			if err == nil && output != "" {
				err = writeWhole(cmd, output, text)
			}
			switch {
			case err != nil:
			case *asJSON:
				err = printJSON(cmd.OutOrStdout(), p)
			case output == "": // the plan has the forecast in it
				_, err = cmd.OutOrStdout().Write(text)
			default:
				table := newTable(cmd.OutOrStdout())
				printForecast(table, p.Forecast)
				err = table.Flush()
			}
			return err
		})
	}
	return cmd
}

// writeWhole replaces a file with text, or leaves it as it was.
func writeWhole(cmd *cobra.Command, address string, text []byte) error {
	file, err := format.CreateFile(cmd.Context(), address, cmd.OutOrStdout())
	if err != nil {
		return err
	}
	defer file.Abort()
	if _, err := file.Write(text); err != nil {
		return err
	}
	return file.Commit()
}
