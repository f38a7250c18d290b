import java.util.HexFormat;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.lib.partition.HashPartitioner;

/** For each argument PARTITIONS:HEXKEY, prints the key's partition as a Text and as a BytesWritable. */
public class Partition {
  public static void main(String[] args) {
    var partitioner = new HashPartitioner<Object, Object>();
    for (String arg : args) {
      String[] parts = arg.split(":", -1);
      int n = Integer.parseInt(parts[0]);
      byte[] key = HexFormat.of().parseHex(parts[1]);
      System.out.println(
          partitioner.getPartition(new Text(key), null, n) + " " + partitioner.getPartition(new BytesWritable(key), null, n));
    }
  }
}
