package probe

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/rowfold/rowfold/internal/source"
	"github.com/rowfold/rowfold/plan"
	"github.com/rowfold/rowfold/schema"
)

// probed is the condition on a code point n under which the server is asked about it: every alphabet, kana,
// and the ligatures and wide forms, but no ideograph or Hangul syllable.
const probed = "(n BETWEEN 1 AND 13311 OR n BETWEEN 64256 AND 65533)"

// isString reports whether a type is text with a collation, rather than, say, JSON or an array.
func isString(t schema.Type) bool {
	return t.Kind == schema.Text && t.Collation != "" && !strings.HasSuffix(t.Declared, "]")
}

// Collation asks the server which characters of a column it takes for the same.
func (d Data) Collation(t *schema.Table, column string) (c plan.Collation, err error) {
	own := t.Column(column)
	conn, ok := d.Session.(source.Conn)
	if !ok {
		return c, fmt.Errorf("a %T cannot be asked about collations", d.Session)
	}
	if !isString(own.Type) {
		return c, nil
	}
	if d.Engine == schema.SQLite {
		for r := 'A'; r <= 'Z' && strings.EqualFold(own.Collation, "NOCASE"); r++ {
			c.Replace = append(c.Replace, plan.Replacement{Each: string(r), By: string(unicode.ToLower(r))})
		}
		c.Pad = strings.EqualFold(own.Collation, "RTRIM")
		return c, nil
	}

	ask := d.mysqlWeights
	if d.Engine == schema.Postgres {
		ask = d.postgresWeights
	}
	weights, err := ask(conn, t, own, &c)
	if err != nil {
		return c, fmt.Errorf("asking how %s.%s compares text: %w", t.Name, column, err)
	}
	c.Replace = replacements(weights, d.Engine == schema.MySQL)
	return c, nil
}

// mysqlWeights returns the sort key of each character that the column's character set has, and of each pair of letters.
func (d Data) mysqlWeights(conn source.Conn, _ *schema.Table, own *schema.Column, c *plan.Collation) (map[string]string, error) {
	charset, _, _ := strings.Cut(own.Collation, "_")
	text := func(utf32 string) string {
		return fmt.Sprintf("CONVERT(CONVERT(%s USING utf32) USING %s) COLLATE %s", utf32, conn.Quote(charset), conn.Quote(own.Collation))
	}
	flags, err := source.Fetch(d.Context, conn, fmt.Sprintf("SELECT %s = %s, %s = %s AND %[3]s <> %[5]s",
		text("0x00000061"), text("0x0000006100000020"), text("0x0001F600"), text("0x0001F680"), text("0x0000003F")))
	if err != nil {
		return nil, err
	}
	c.Pad, c.BasicPlane = flags[0][0] == "1", flags[0][1] == "1"

	digits := "(SELECT 0 d"
	for n := 1; n < 16; n++ {
		digits += fmt.Sprint(" UNION ALL SELECT ", n)
	}
	numbers := fmt.Sprintf("(SELECT a.d*4096 + b.d*256 + c.d*16 + e.d n FROM %[1]s) a, %[1]s) b, %[1]s) c, %[1]s) e) x", digits)
	texts := "SELECT LPAD(HEX(n), 8, '0') h FROM " + numbers + " WHERE " + probed +
		" UNION ALL SELECT CONCAT('000000', HEX(97 + n DIV 26), '000000', HEX(97 + n % 26)) FROM " + numbers + " WHERE n < 26 * 26"
	rows, err := source.Fetch(d.Context, conn, fmt.Sprintf("SELECT CONVERT(%s USING utf8mb4), HEX(WEIGHT_STRING(%[1]s)) FROM (%s) y "+
		"WHERE HEX(CONVERT(%[1]s USING utf32)) = h", text("UNHEX(h)"), texts))
	weights := map[string]string{"": ""}
	for _, r := range rows {
		weights[r[0]] = r[1]
	}
	if weights[" "] == "" { // MySQL strips a lone space as padding
		weights[" "] = " "
	}
	return weights, err
}

// postgresWeights ranks the characters, and the pairs of letters that one of them may stand for. A value
// takes on the column's type and collation by standing in for one of the column's.
func (d Data) postgresWeights(conn source.Conn, t *schema.Table, own *schema.Column, c *plan.Collation) (map[string]string, error) {
	none := fmt.Sprintf("(SELECT %s FROM %s LIMIT 0)", conn.Quote(own.Name), conn.From(t, nil))
	flags, err := source.Fetch(d.Context, conn, fmt.Sprintf("SELECT (coalesce(%[1]s, 'a ') = 'a')::int, (coalesce(%[1]s, 'A') = 'a')::int, "+
		"(coalesce(%[1]s::text, 'A') = 'a')::int, current_setting('server_encoding')", none))
	if err != nil {
		return nil, err
	}
	c.Pad = flags[0][0] == "1"
	key, condition := "s || 'x'", probed
	if flags[0][1] != flags[0][2] { // citext
		key = "lower(s)"
	}
	if flags[0][3] != "UTF8" {
		condition = "n < 128"
	}
	rows, err := source.Fetch(d.Context, conn, fmt.Sprintf("SELECT s, dense_rank() OVER (ORDER BY coalesce(%s::text, %s)) FROM ("+
		"SELECT chr(n) FROM generate_series(1, 65533) n WHERE %s UNION ALL SELECT '' UNION ALL "+
		"SELECT chr(a) || chr(b) FROM generate_series(97, 122) a, generate_series(97, 122) b) x (s)", none, key, condition))
	weights := map[string]string{}
	for _, r := range rows {
		weights[r[0]] = r[1]
	}
	return weights, err
}

// replacements lets the plainest of the texts with one weight stand for them all. If weights are sort keys, a
// character whose key is those of several others in a row, as ß's may be, is replaced by these.
func replacements(weights map[string]string, sortKeys bool) (list []plan.Replacement) {
	plainness := func(text string) int {
		switch r := []rune(text + " ")[0]; {
		case r == ' ':
			return 0
		case unicode.IsLower(r) && r <= unicode.MaxASCII:
			return 1
		}
		return 2
	}
	texts := slices.SortedFunc(maps.Keys(weights), func(a, b string) int { return cmp.Or(plainness(a)-plainness(b), cmp.Compare(a, b)) })
	plainest := map[string]string{}
	for _, text := range slices.Backward(texts) {
		plainest[weights[text]] = text
	}
	var spell func(weight string) (string, bool)
	spell = func(weight string) (string, bool) {
		const unit = 4 // hex digits
		for n := unit; sortKeys && n < len(weight); n += unit {
			if first, known := plainest[weight[:n]]; known {
				if rest, known := spell(weight[n:]); known {
					return first + rest, true
				}
			}
		}
		text, known := plainest[weight]
		return text, known
	}
	each := map[string]string{}
	for _, text := range texts {
		if by, _ := spell(weights[text]); by != text && len([]rune(text)) == 1 {
			each[by] += text
		}
	}
	for _, by := range slices.Sorted(maps.Keys(each)) {
		list = append(list, plan.Replacement{Each: each[by], By: by})
	}
	return list
}
