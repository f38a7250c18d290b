import java.nio.file.Files;
import java.util.*;
import java.util.concurrent.*;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.*;
import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.io.compress.Compression;
import org.apache.hadoop.hbase.io.encoding.DataBlockEncoding;
import org.apache.hadoop.hbase.io.hfile.HFile;
import org.apache.hadoop.hbase.tool.BulkLoadHFiles;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * The benchmarks' work for HBase's own client, on two threads.
 *
 * <pre>
 * count FOLDER       print the number of cells in the local HFiles under FOLDER
 * load FOLDER TABLE  create a split table, copy FOLDER/FAMILY/* to HDFS and bulk load it
 * scan TABLE         read every cell; print the numbers of rows and cells
 * drop PATTERN       delete the tables whose names match
 * </pre>
 */
public class HBaseClient {
  static final Configuration conf = HBaseConfiguration.create();

  public static void main(String[] args) throws Exception {
    if (args[0].equals("count")) {
      count(args[1]);
      return;
    }
    try (Connection connection = ConnectionFactory.createConnection(conf); Admin admin = connection.getAdmin()) {
      switch (args[0]) {
        case "load" -> load(admin, args[1], TableName.valueOf(args[2]));
        case "scan" -> scan(connection, TableName.valueOf(args[1]));
        case "drop" -> drop(admin, Pattern.compile(args[1]));
        default -> throw new IllegalArgumentException(args[0]);
      }
    }
  }

  static FileSystem local() throws Exception {
    return FileSystem.getLocal(conf).getRaw();
  }

  static List<Path> hfiles(String folder) throws Exception {
    List<Path> found = new ArrayList<>();
    try (var files = Files.walk(java.nio.file.Path.of(folder))) {
      for (var file : files.filter(Files::isRegularFile).toList()) {
        Path path = new Path(file.toUri());
        if (HFile.isHFileFormat(local(), path)) found.add(path);
      }
    }
    return found;
  }

  static void count(String folder) throws Exception {
    long cells = 0;
    for (Path file : hfiles(folder))
      try (HFile.Reader reader = HFile.createReader(local(), file, conf)) {
        cells += reader.getEntries();
      }
    System.out.println(cells);
  }

  static void load(Admin admin, String folder, TableName name) throws Exception {
    FileSystem hdfs = FileSystem.get(conf);
    Path staging = hdfs.makeQualified(new Path("/bench/" + name.getQualifierAsString()));
    TreeSet<String> families = new TreeSet<>();
    TreeSet<byte[]> starts = new TreeSet<>(Bytes.BYTES_COMPARATOR);
    List<Callable<Boolean>> copies = new ArrayList<>();
    for (Path file : hfiles(folder)) {
      String family = file.getParent().getName();
      families.add(family);
      try (HFile.Reader reader = HFile.createReader(local(), file, conf)) {
        reader.getFirstRowKey().ifPresent(starts::add);
      }
      copies.add(() -> FileUtil.copy(local(), file, hdfs, new Path(staging, family + "/" + file.getName()), false, conf));
    }
    TableDescriptorBuilder table = TableDescriptorBuilder.newBuilder(name);
    for (String family : families)
      table.setColumnFamily(ColumnFamilyDescriptorBuilder.newBuilder(Bytes.toBytes(family))
          .setDataBlockEncoding(DataBlockEncoding.FAST_DIFF).setCompressionType(Compression.Algorithm.SNAPPY).build());
    starts.pollFirst();
    admin.createTable(table.build(), starts.toArray(byte[][]::new));
    onTwoThreads(copies);
    BulkLoadHFiles.create(conf).bulkLoad(name, staging);
    hdfs.delete(staging, true);
  }

  static void scan(Connection connection, TableName name) throws Exception {
    List<Callable<long[]>> scans = new ArrayList<>();
    for (RegionInfo region : connection.getAdmin().getRegions(name))
      scans.add(() -> {
        long[] counts = new long[2];
        Scan scan = new Scan().withStartRow(region.getStartKey()).withStopRow(region.getEndKey()).setCacheBlocks(false);
        try (Table table = connection.getTable(name); ResultScanner rows = table.getScanner(scan)) {
          for (Result row : rows) {
            counts[0]++;
            counts[1] += row.size();
          }
        }
        return counts;
      });
    List<long[]> counts = onTwoThreads(scans);
    System.out.println(counts.stream().mapToLong(c -> c[0]).sum() + " " + counts.stream().mapToLong(c -> c[1]).sum());
  }

  static void drop(Admin admin, Pattern pattern) throws Exception {
    for (TableName name : admin.listTableNames(pattern)) {
      if (admin.isTableEnabled(name)) admin.disableTable(name);
      admin.deleteTable(name);
    }
  }

  static <T> List<T> onTwoThreads(List<Callable<T>> jobs) throws Exception {
    ExecutorService threads = Executors.newFixedThreadPool(2);
    try {
      List<T> results = new ArrayList<>();
      for (Future<T> job : threads.invokeAll(jobs)) results.add(job.get());
      return results;
    } finally {
      threads.shutdown();
    }
  }
}
