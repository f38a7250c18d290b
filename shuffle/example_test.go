package shuffle_test

import (
	"bytes"
	"fmt"
	"log"

	"github.com/rowfold/rowfold/shuffle"
)

// A secondary sort: partition and group on the city, and sort each city's readings newest first.
func Example_secondarySort() {
	city := func(key []byte) []byte { return key[:bytes.IndexByte(key, ' ')] }
	s := shuffle.New(shuffle.Options{
		Partitions: 2,
		Partition:  func(key []byte, n int) int { return shuffle.HashPartition(city(key), n) },
		Compare: func(a, b []byte) int {
			if order := bytes.Compare(city(a), city(b)); order != 0 {
				return order
			}
			return bytes.Compare(b, a)
		},
		Group: func(a, b []byte) bool { return bytes.Equal(city(a), city(b)) },
	})
	defer s.Close()

	w := s.Writer()
	for key, value := range map[string]string{
		"Oslo 2023": "6.8", "Lima 2023": "21.4", "Oslo 2024": "7.6", "Pune 2024": "25.3", "Lima 2024": "19.9",
	} {
		if err := w.Add([]byte(key), []byte(value)); err != nil {
			log.Panic(err)
		}
	}
	if err := w.Close(); err != nil {
		log.Panic(err)
	}

	for partition := range 2 {
		it := s.Read(partition, nil, nil)
		for it.Next() {
			if it.NewGroup() {
				fmt.Printf("partition %d, latest: %s = %s\n", partition, it.Key(), it.Value())
			}
		}
		if err := it.Close(); err != nil {
			log.Panic(err)
		}
	}
	// Output:
	// partition 0, latest: Lima 2024 = 19.9
	// partition 0, latest: Oslo 2024 = 7.6
	// partition 1, latest: Pune 2024 = 25.3
}
