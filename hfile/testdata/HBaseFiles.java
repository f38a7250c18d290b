import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.ArrayBackedTag;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.Tag;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.io.compress.Compression;
import org.apache.hadoop.hbase.io.encoding.DataBlockEncoding;
import org.apache.hadoop.hbase.io.hfile.CacheConfig;
import org.apache.hadoop.hbase.io.hfile.HFileContextBuilder;
import org.apache.hadoop.hbase.io.hfile.HFilePrettyPrinter;
import org.apache.hadoop.hbase.io.hfile.HFileScanner;
import org.apache.hadoop.hbase.regionserver.BloomType;
import org.apache.hadoop.hbase.regionserver.HStoreFile;
import org.apache.hadoop.hbase.regionserver.StoreFileInfo;
import org.apache.hadoop.hbase.regionserver.StoreFileReader;
import org.apache.hadoop.hbase.regionserver.StoreFileScanner;
import org.apache.hadoop.hbase.regionserver.StoreFileWriter;
import org.apache.hadoop.hbase.util.Bytes;

/** For each file given: prints it, probes it as a region server would, and has HBase write its cells again. */
public class HBaseFiles {
  static final Configuration conf = HBaseConfiguration.create();

  public static void main(String[] names) throws Exception {
    conf.setInt("hfile.index.block.max.size", 256);
    conf.setInt("io.storefile.bloom.block.size", 64);
    FileSystem fs = FileSystem.getLocal(conf).getRawFileSystem();
    for (String name : names) {
      System.out.println("file " + name);
      if (new HFilePrettyPrinter(conf).run(new String[] {"-k", "-p", "-f", "file://" + name}) != 0) {
        throw new AssertionError("cannot print " + name);
      }
      HStoreFile file = new HStoreFile(StoreFileInfo.createStoreFileInfoForHFile(conf, fs, new Path(name), true), BloomType.ROW, CacheConfig.DISABLED);
      file.initReader();
      probe(file.getReader());
      for (String encoding : List.of("NONE", "FAST_DIFF")) {
        for (boolean tags : List.of(false, true)) {
          rewrite(file.getReader(), fs, new Path(name + "." + encoding + (tags ? ".tags" : "")), encoding, tags);
        }
      }
    }
    System.exit(0);
  }

  /** Finds each row through the Bloom filter, and a sample of cells through the index. */
  static void probe(StoreFileReader reader) throws Exception {
    if (reader.getEntries() == 0) return;
    StoreFileScanner finder = reader.getStoreFileScanner(false, true, false, Long.MAX_VALUE, 0, false);
    HFileScanner cells = reader.getScanner(false, true);
    int seen = 0, rows = 0, absentPassed = 0;
    Cell last = null;
    for (boolean more = cells.seekTo(); more; more = cells.next()) {
      Cell cell = cells.getCell();
      if (last == null || !CellUtil.matchingRows(cell, last)) {
        byte[] row = CellUtil.cloneRow(cell);
        if (!passes(reader, row)) throw new AssertionError("the Bloom filter hides " + cell);
        if (passes(reader, Bytes.add(row, Bytes.toBytes("?")))) absentPassed++;
        rows++;
      }
      if (seen++ % (1 + reader.getEntries() / 400) == 0 && !(finder.seek(cell) && CellUtil.equals(finder.peek(), cell))) {
        throw new AssertionError("cannot seek " + cell);
      }
      last = cell;
    }
    if (absentPassed > rows / 10) throw new AssertionError(absentPassed + " absent rows pass the Bloom filter");
    System.out.println("middle " + Bytes.toStringBinary(CellUtil.cloneRow(reader.midKey().get())));
  }

  static boolean passes(StoreFileReader reader, byte[] row) throws Exception {
    var method = StoreFileReader.class.getDeclaredMethod("passesBloomFilter", Scan.class, java.util.SortedSet.class);
    method.setAccessible(true);
    return (boolean) method.invoke(reader, new Scan(new Get(row)), null);
  }

  static void rewrite(StoreFileReader reader, FileSystem fs, Path path, String encoding, boolean tags) throws Exception {
    Compression.Algorithm codec = reader.getHFileReader().getFileContext().getCompression();
    StoreFileWriter writer = new StoreFileWriter.Builder(conf, CacheConfig.DISABLED, fs).withFilePath(path).withBloomType(BloomType.ROW)
        .withFileContext(new HFileContextBuilder().withBlockSize(1024).withCompression(codec).withIncludesTags(tags)
            .withIncludesMvcc(tags).withDataBlockEncoding(DataBlockEncoding.valueOf(encoding)).build())
        .build();
    HFileScanner cells = reader.getScanner(false, true);
    long n = 0;
    for (boolean more = cells.seekTo(); more; more = cells.next(), n++) {
      Cell c = cells.getCell();
      List<Tag> some = tags && n % 3 > 0 ? List.of(new ArrayBackedTag((byte) 70, "tag".repeat((int) n % 100))) : List.of();
      KeyValue copy = new KeyValue(CellUtil.cloneRow(c), CellUtil.cloneFamily(c), CellUtil.cloneQualifier(c), c.getTimestamp(), CellUtil.cloneValue(c), some);
      copy.setSequenceId(n * n);
      writer.append(copy);
    }
    writer.close();
  }
}
