package main

import "testing"

func TestKeys(t *testing.T) {
	s := newShell(t)
	expect := func(status int, line, want string) {
		t.Helper()
		if got := s.run(status, line); got != want {
			t.Errorf("%s\nprinted %q, not %q", line, got, want)
		}
	}
	s.run(1, `printf '1\nid\n' | rowfold keys sort -o out`, `standard input, line 2: "id" is not an integer`, "--text")
	s.run(1, `echo a | rowfold keys build -o out`, "--bloom")
	s.run(2, `echo a | rowfold keys build -o out --bloom --fp-rate 0`, "--fp-rate")
	s.run(2, `echo a | rowfold keys dedup --bits 64`, "goes with --bloom")
	s.leftNothing()

	s.run(0, `printf '30\n4\n-7\n4\n' >ids; rowfold keys build ids -o ids.keys`, "-7 to 30")
	expect(0, `rowfold keys sort ids --dups`, "4\n")
	expect(0, `rowfold keys sort ids --text --unique`, "-7\n30\n4\n")
	expect(0, `rowfold keys dedup --bloom <ids`, "30\n4\n-7\n")
	expect(0, `rowfold keys sort ids -o ids && cat ids`, "-7\n4\n4\n30\n")
	expect(1, `rowfold keys has ids.keys -- -7 5`, "-7\tyes\n5\tno\n")
	expect(0, `seq 3 5 | rowfold keys filter ids.keys`, "3\n5\n")

	s.run(0, `seq 1000 | rowfold keys build --hadoop --bits 16000 -o java.bloom --json`, `"hashes": 11`, `"murmur"`)
	expect(0, `rowfold keys has java.bloom 1000`, "1000\tprobably\n")
	s.run(0, `seq 1000 | rowfold keys build --bloom -n 100 -o full.keys`, "sized for 100 keys")
	s.run(1, `head -c 100 full.keys >cut.keys; rowfold keys info cut.keys`, "cut.keys", "damaged or cut short")
}
