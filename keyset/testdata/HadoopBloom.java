import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import org.apache.hadoop.util.bloom.BloomFilter;
import org.apache.hadoop.util.bloom.Key;
import org.apache.hadoop.util.hash.Hash;

/**
 * HadoopBloom DIR BITS HASHES MEMBERS works on the keys in DIR/keys, which are in hex. For each hash NAME, it prints
 * what the filter in DIR/NAME says of each key, and writes a filter of the first MEMBERS keys to DIR/NAME.java.
 */
public class HadoopBloom {
  public static void main(String[] args) throws Exception {
    Path dir = Path.of(args[0]);
    List<Key> keys = Files.readAllLines(dir.resolve("keys")).stream().map(k -> new Key(HexFormat.of().parseHex(k))).toList();
    for (String name : List.of("jenkins", "murmur")) {
      BloomFilter given = new BloomFilter();
      try (DataInputStream in = new DataInputStream(Files.newInputStream(dir.resolve(name)))) {
        given.readFields(in);
      }
      keys.forEach(key -> System.out.println(given.membershipTest(key)));

      BloomFilter own = new BloomFilter(Integer.parseInt(args[1]), Integer.parseInt(args[2]), Hash.parseHashType(name));
      own.add(keys.subList(0, Integer.parseInt(args[3])));
      try (DataOutputStream out = new DataOutputStream(Files.newOutputStream(dir.resolve(name + ".java")))) {
        own.write(out);
      }
    }
  }
}
