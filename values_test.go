package rowfold_test

import (
	"testing"

	"github.com/rowfold/rowfold/internal/testenv"
)

// Values that other tools have changed on the way come out of the store as they went in.
func TestValuesSurvive(t *testing.T) {
	mysql := []testenv.Engine{testenv.EngineMariaDB, testenv.EngineMySQL}
	postgres := []testenv.Engine{testenv.EnginePostgres}
	for name, c := range map[string]struct {
		engines []testenv.Engine
		script  string
		want    []string
	}{
		"long decimals": {postgres, `
			CREATE TABLE t (id int PRIMARY KEY, free numeric, whole numeric(5,0), wide numeric(50,10));
			INSERT INTO t VALUES (1, 0.142857142857142857142857142857, 70, 9999999999999999999999999999999999999999.0000000001),
				(2, 1e30, -3, -0.0000000001)`, []string{
			`{"id":1,"free":"0.142857142857142857142857142857","whole":"70","wide":"9999999999999999999999999999999999999999.0000000001"}`,
			`{"id":2,"free":"1000000000000000000000000000000","whole":"-3","wide":"-0.0000000001"}`,
		}},
		"NaN and infinity": {postgres, `
			CREATE TABLE t (id int PRIMARY KEY, n numeric(6,3), f float8, d date, t timestamptz);
			INSERT INTO t VALUES (1,'NaN','-Infinity','infinity','-infinity'), (2,0,'NaN','0200-05-01 BC',NULL), (3,NULL,'-0',NULL,NULL)`, []string{
			`{"id":1,"n":"NaN","f":"-Infinity","d":"infinity","t":"-infinity"}`,
			`{"id":2,"n":"0.000","f":"NaN","d":"0200-05-01 BC","t":null}`,
			`{"id":3,"n":null,"f":-0,"d":null,"t":null}`,
		}},
		"all digits of a FLOAT": {mysql, `
			CREATE TABLE t (id INT PRIMARY KEY, v FLOAT);
			INSERT INTO t VALUES (1, 16777215), (2, 16777214), (3, 1.0000001)`, []string{
			`{"id":1,"v":16777215}`, `{"id":2,"v":16777214}`, `{"id":3,"v":1.0000001}`,
		}},
		"bits": {mysql, `
			CREATE TABLE t (id INT PRIMARY KEY, one BIT(1), mask BIT(12), all64 BIT(64), level TINYINT(1));
			INSERT INTO t VALUES (1, 1, 49, 18446744073709551615, 7), (2, 0, 2049, 0, -2), (3, NULL, NULL, NULL, NULL)`, []string{
			`{"id":1,"one":1,"mask":49,"all64":18446744073709551615,"level":7}`,
			`{"id":2,"one":0,"mask":2049,"all64":0,"level":-2}`,
			`{"id":3,"one":null,"mask":null,"all64":null,"level":null}`,
		}},
		"zero dates": {mysql, `
			SET sql_mode = 'ALLOW_INVALID_DATES';
			CREATE TABLE t (id INT PRIMARY KEY, d DATE, dt DATETIME);
			INSERT INTO t VALUES (1,'0000-00-00','0000-00-00 00:00:00'), (2,'1974-00-00','1974-06-00 08:00:00'),
				(3,'2023-02-31','1000-01-01 00:00:00'), (4,NULL,NULL)`, []string{
			`{"id":1,"d":"0000-00-00","dt":"0000-00-00 00:00:00"}`,
			`{"id":2,"d":"1974-00-00","dt":"1974-06-00 08:00:00"}`,
			`{"id":3,"d":"2023-02-31","dt":"1000-01-01 00:00:00"}`,
			`{"id":4,"d":null,"dt":null}`,
		}},
		"daylight saving": {mysql, `
			SET time_zone = '+00:00';
			CREATE TABLE t (id INT PRIMARY KEY, d DATE, wall DATETIME, instant TIMESTAMP NULL);
			INSERT INTO t VALUES (1,'1988-07-20','1988-04-17 02:30:00','2021-11-07 05:30:00'),
				(2,'2018-11-04','2021-03-14 02:30:00','2021-11-07 06:30:00')`, []string{
			`{"id":1,"d":"1988-07-20","wall":"1988-04-17 02:30:00","instant":"2021-11-07 05:30:00"}`,
			`{"id":2,"d":"2018-11-04","wall":"2021-03-14 02:30:00","instant":"2021-11-07 06:30:00"}`,
		}},
		"JSON": {mysql, `
			CREATE TABLE t (id INT PRIMARY KEY, body JSON);
			INSERT INTO t VALUES (1,'{"n": 9007199254740993, "s": "雪🙂"}'), (2,'null'), (3,NULL), (4,'"null"')`, []string{
			`{"id":1,"body":"{\"n\": 9007199254740993, \"s\": \"雪🙂\"}"}`,
			`{"id":2,"body":"null"}`, `{"id":3,"body":null}`, `{"id":4,"body":"\"null\""}`,
		}},
		"character sets": {mysql, `
			CREATE TABLE t (g VARCHAR(8) CHARACTER SET gbk PRIMARY KEY, l VARCHAR(8) CHARACTER SET latin1, u VARCHAR(8) CHARACTER SET utf8mb4);
			INSERT INTO t VALUES (_gbk X'D55C', _latin1 X'8099', '𠮷🙂'), ('中文', 'é', '?')`, []string{
			`{"g":"中文","l":"é","u":"?"}`, `{"g":"誠","l":"€™","u":"𠮷🙂"}`,
		}},
		"nothing but a key": {testenv.Engines, `
			CREATE TABLE t (id INT PRIMARY KEY, nick VARCHAR(9));
			INSERT INTO t VALUES (1,NULL), (2,''), (3,'kit')`, []string{
			`{"id":1,"nick":null}`, `{"id":2,"nick":""}`, `{"id":3,"nick":"kit"}`,
		}},
		"equal rows of NULLs": {testenv.Engines, `
			CREATE TABLE t (a INT, b INT);
			INSERT INTO t VALUES (NULL,NULL), (NULL,NULL)`, []string{`{"a":null,"b":null}`, `{"a":null,"b":null}`}},
		"no rows": {testenv.Engines, `CREATE TABLE t (id INT PRIMARY KEY, zone INT)`, nil},
		"mixed storage classes": {[]testenv.Engine{testenv.EngineSQLite}, `
			CREATE TABLE t (k PRIMARY KEY, v);
			INSERT INTO t VALUES (1, '1'), (1.5, 1), ('1', X'31'), (X'31', 1.0)`, []string{
			`{"k":1,"v":"1"}`, `{"k":1.5,"v":1}`, `{"k":"1","v":"MQ=="}`, `{"k":"MQ==","v":1.0}`,
		}},
	} {
		for _, engine := range c.engines {
			t.Run(name+"/"+string(engine), func(t *testing.T) {
				t.Parallel()
				db := engine.New(t)
				db.Exec(c.script)
				m := migrate(t, db.URL, tinyRanges)
				m.expect(m.Unfold("t"), c.want...)
				sameLines(t, m.differences(db.URL), nil)
			})
		}
	}
}

func TestGetTakesKeysAsTheyAreTypedInSQL(t *testing.T) {
	db := testenv.Postgres(t)
	db.Exec(`
		CREATE DOMAIN token AS uuid;
		CREATE TABLE t (code char(5), id token, price numeric(5,2), at timestamptz, PRIMARY KEY (code, id, price, at));
		INSERT INTO t VALUES ('é', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 10, '2024-01-01 08:00+00')`)
	m := migrate(t, db.URL)
	m.expect(m.Get("t", "'é'", "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11", "1e1", "2024-01-01 10:00+02"),
		`{"code":"é    ","id":"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11","price":"10.00","at":"2024-01-01 08:00:00"}`)
}
