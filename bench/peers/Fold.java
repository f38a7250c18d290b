import java.util.*;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.*;
import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.io.compress.Compression;
import org.apache.hadoop.hbase.io.encoding.DataBlockEncoding;
import org.apache.hadoop.hbase.io.hfile.*;
import org.apache.hadoop.hbase.regionserver.*;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.function.ForeachPartitionFunction;
import org.apache.spark.sql.*;

/** The fastest Spark job that we could write for orders + lineitem to HFiles: ranges of the order key, no shuffle. */
public class Fold {
  public static void main(String[] args) {
    String url = args[0], out = args[1];
    long lastKey = Long.parseLong(args[2]);
    SparkSession spark = SparkSession.builder().master("local[2]").config("spark.ui.enabled", false)
        .config("spark.driver.host", "127.0.0.1").getOrCreate();
    write(spark, url, out, lastKey, "orders", "o_orderkey", null);
    write(spark, url, out, lastKey, "lineitem", "l_orderkey", "l_linenumber");
    spark.stop();
  }

  static void write(SparkSession spark, String url, String out, long lastKey, String table, String key, String childKey) {
    Dataset<Row> rows = spark.read().format("jdbc").option("url", url).option("dbtable", table).option("fetchsize", 10000)
        .option("partitionColumn", key).option("lowerBound", 0).option("upperBound", lastKey).option("numPartitions", 8).load();
    String[] names = rows.columns().clone();
    Arrays.sort(names);
    Column[] text = Arrays.stream(names).map(n -> functions.col(n).cast("string").cast("binary")).toArray(Column[]::new);
    int keyAt = Arrays.asList(names).indexOf(key), childAt = Arrays.asList(names).indexOf(childKey);
    rows = childKey == null ? rows.sortWithinPartitions(key) : rows.sortWithinPartitions(key, childKey);
    rows.select(text).foreachPartition((ForeachPartitionFunction<Row>) it -> {
      Configuration conf = HBaseConfiguration.create();
      HFileContext context = new HFileContextBuilder().withDataBlockEncoding(DataBlockEncoding.FAST_DIFF)
          .withCompression(Compression.Algorithm.SNAPPY).build();
      StoreFileWriter file = new StoreFileWriter.Builder(conf, CacheConfig.DISABLED, FileSystem.getLocal(conf).getRaw())
          .withFilePath(new Path(out + "/" + table + "/" + TaskContext.getPartitionId()))
          .withBloomType(BloomType.ROW).withFileContext(context).build();
      byte[] family = Bytes.toBytes(table);
      byte[][] qualifiers = Bytes.toByteArrays(names);
      while (it.hasNext()) {
        Row row = it.next();
        byte[] rowKey = pad((byte[]) row.get(keyAt));
        byte[] prefix = childAt < 0 ? new byte[0] : Bytes.add(pad((byte[]) row.get(childAt)), new byte[] {'#'});
        for (int i = 0; i < names.length; i++)
          file.append(new KeyValue(rowKey, family, Bytes.add(prefix, qualifiers[i]), 1L, (byte[]) row.get(i)));
      }
      file.close();
    });
  }

  static byte[] pad(byte[] digits) {
    byte[] padded = new byte[10];
    Arrays.fill(padded, (byte) '0');
    System.arraycopy(digits, 0, padded, 10 - digits.length, digits.length);
    return padded;
  }
}
