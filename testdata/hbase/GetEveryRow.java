import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.RegionMetrics;
import org.apache.hadoop.hbase.ServerName;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.CompactionState;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Table;

/**
 * Gets the rows that a file lists as "TABLE HEXKEY" in key order: as loaded, after a major compaction,
 * and after a split. Each time it prints, for each table, its number of regions and a hash of its cells.
 */
public class GetEveryRow {
  static final HexFormat HEX = HexFormat.of();
  static final Map<TableName, List<Get>> gets = new LinkedHashMap<>();

  public static void main(String[] args) throws Exception {
    for (String line : Files.readAllLines(Path.of(args[0]))) {
      String[] parts = line.split(" ");
      Get get = new Get(HEX.parseHex(parts[1])).readAllVersions();
      gets.computeIfAbsent(TableName.valueOf(parts[0]), name -> new ArrayList<>()).add(get);
    }
    try (Connection connection = ConnectionFactory.createConnection(); Admin admin = connection.getAdmin()) {
      print("loaded", connection, admin);
      compact(admin);
      print("compacted", connection, admin);
      List<Future<Void>> splits = new ArrayList<>();
      for (var entry : gets.entrySet()) {
        byte[] middle = entry.getValue().get(entry.getValue().size() / 2).getRow();
        byte[] between = Arrays.copyOf(middle, middle.length + 1); // where no region starts
        var region = connection.getRegionLocator(entry.getKey()).getRegionLocation(between).getRegion();
        splits.add(admin.splitRegionAsync(region.getRegionName(), between));
      }
      for (Future<Void> split : splits) {
        split.get();
      }
      print("split", connection, admin);
    }
  }

  static void compact(Admin admin) throws Exception {
    long start = System.currentTimeMillis();
    for (TableName name : gets.keySet()) {
      admin.majorCompact(name);
    }
    for (TableName name : gets.keySet()) {
      while (!compacted(admin, name, start)) {
        if (System.currentTimeMillis() > start + 120_000) {
          throw new IllegalStateException(name + " was not compacted");
        }
        Thread.sleep(100);
      }
    }
  }

  static boolean compacted(Admin admin, TableName name, long since) throws Exception {
    for (ServerName server : admin.getRegionServers()) {
      for (RegionMetrics region : admin.getRegionMetrics(server, name)) {
        if (region.getStoreFileCount() > 0 && region.getLastMajorCompactionTimestamp() < since) {
          return false;
        }
      }
    }
    return admin.getCompactionState(name) == CompactionState.NONE;
  }

  static void print(String phase, Connection connection, Admin admin) throws Exception {
    for (var entry : gets.entrySet()) {
      MessageDigest hash = MessageDigest.getInstance("SHA-256");
      List<Get> rows = entry.getValue();
      try (Table table = connection.getTable(entry.getKey())) {
        for (int i = 0; i < rows.size(); i += 1000) {
          for (Result row : table.get(rows.subList(i, Math.min(i + 1000, rows.size())))) {
            for (Cell cell : row.rawCells()) {
              byte[] timestamp = Long.toString(cell.getTimestamp()).getBytes();
              for (byte[] part : List.of(CellUtil.cloneRow(cell), CellUtil.cloneFamily(cell),
                  CellUtil.cloneQualifier(cell), timestamp, CellUtil.cloneValue(cell))) {
                hash.update(part);
                hash.update((byte) '\n');
              }
            }
          }
        }
      }
      int regions = connection.getRegionLocator(entry.getKey()).getStartKeys().length;
      System.out.println(phase + " " + entry.getKey() + " " + regions + " " + HEX.formatHex(hash.digest()));
    }
  }
}
