-- Fills TPC-C's tables on MariaDB with two consistent warehouses. Set @customers (3000 to a district at full size,
-- and no multiple of 7) and @items (100000) first.
INSERT INTO warehouse SELECT seq, CONCAT('w', seq), 'street 1', 'street 2', 'city', 'CA', '123411111', seq / 20, 300000 FROM seq_1_to_2;
INSERT INTO district SELECT seq, w_id, CONCAT('d', seq), 'street 1', 'street 2', 'city', 'CA', '123411111', seq / 100, 30000, @customers + 1
FROM warehouse, seq_1_to_10;
INSERT INTO item SELECT seq, CRC32(seq) % 10000, LEFT(MD5(seq), 20), 1 + CRC32(seq) % 9900 / 100, SHA1(seq) FROM seq_1_to_100000 WHERE seq <= @items;
INSERT INTO stock SELECT i_id, w_id, 5 + CRC32(i_id * w_id) % 96, s, s, s, s, s, s, s, s, s, s, 0, 0, 0, SHA1(s)
FROM warehouse, (SELECT i_id, LEFT(MD5(i_id), 24) s FROM item) i ORDER BY w_id, i_id;
INSERT INTO customer SELECT seq, d_id, d_w_id, LEFT(MD5(seq * d_id), 12), 'OE', CONCAT('NAME', seq % (@customers DIV 3)), 'street 1', 'street 2',
  'city', 'CA', '123411111', CRC32(seq), '2024-01-01', 'GC', 50000, CRC32(seq + d_id) % 5000 / 10000, -10, 10, 1, 0, REPEAT(SHA1(seq), 10)
FROM district, seq_1_to_3000 WHERE seq <= @customers;
INSERT INTO history SELECT c_id, c_d_id, c_w_id, c_d_id, c_w_id, c_since, 10, c_first FROM customer;
INSERT INTO orders SELECT c_id, c_d_id, c_w_id, c_id * 7 % @customers + 1, c_since, IF(c_id <= 0.7 * @customers, c_id % 10 + 1, NULL),
  5 + CRC32(c_id + c_d_id) % 11, 1 FROM customer;
INSERT INTO new_orders SELECT o_id, o_d_id, o_w_id FROM orders WHERE o_carrier_id IS NULL;
INSERT INTO order_line SELECT o_id, o_d_id, o_w_id, seq, CRC32(CONCAT_WS(' ', o_w_id, o_d_id, o_id, seq)) % @items + 1, o_w_id,
  IF(o_carrier_id IS NULL, NULL, o_entry_d), 5, CRC32(o_id * seq) % 999999 / 100, LEFT(MD5(o_id), 24)
FROM orders STRAIGHT_JOIN seq_1_to_15 WHERE seq <= o_ol_cnt;
ANALYZE TABLE warehouse, district, item, stock, customer, history, orders, new_orders, order_line;
