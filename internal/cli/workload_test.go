package cli

import (
	"strings"
	"testing"
)

func TestWorkloadPrintsPatternsAndTheMatrix(t *testing.T) {
	const log = `begin; select * from cart c join line l on l.cart_id = c.id where c.id = 1;
		SELECT * FROM cart c JOIN line l ON l.cart_id = c.id WHERE c.id = 2; delete from line; select secret secret secret`
	const want = `5 statements, 2 patterns, 1 unparsed
  1 statement with no rows of a known table, such as SET, COMMIT and DDL

count  share  pattern
2      66.7%  select * from cart c join line l on l.cart_id = c.id where c.id = ?
1      33.3%  delete from line

Statements that touch both tables:
         1  2
1  cart  .  2
2  line  2  .

count  unparsed, with _ for words that may be literals
1      select _ _ _
`
	var out, errs strings.Builder
	if status := Run(t.Context(), []string{"workload"}, strings.NewReader(log), &out, &errs); status != exitDone || out.String() != want {
		t.Errorf("status %d, and:\n%s%s", status, &out, &errs)
	}
	if status := Run(t.Context(), []string{"workload", "--log", "server"}, nil, &out, &errs); status != exitWrongCall {
		t.Errorf("the server's log without a source: status %d", status)
	}
}
