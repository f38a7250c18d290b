import java.util.List;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.ServerName;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * Regions NAMESPACE [move REGION | split TABLE ROW] moves a region to another server or splits one, as an operator
 * would. Then it prints the table and the server of each region of the namespace, from hbase:meta.
 */
public class Regions {
  public static void main(String[] args) throws Exception {
    try (Connection connection = ConnectionFactory.createConnection(HBaseConfiguration.create());
        Admin admin = connection.getAdmin()) {
      if (args.length > 1 && args[1].equals("move")) {
        for (ServerName server : admin.getRegionServers()) {
          if (admin.getRegions(server).stream().noneMatch(r -> r.getEncodedName().equals(args[2]))) {
            admin.move(Bytes.toBytes(args[2]), server);
            break;
          }
        }
      } else if (args.length > 1) {
        byte[] row = Bytes.toBytes(args[3]);
        List<RegionInfo> regions = admin.getRegions(TableName.valueOf(args[0], args[2]));
        RegionInfo whole = regions.stream().filter(r -> r.containsRow(row)).findFirst().orElseThrow();
        admin.splitRegionAsync(whole.getRegionName(), row).get();
      }
      byte[] info = Bytes.toBytes("info");
      Scan scan = new Scan().addFamily(info).withStartRow(Bytes.toBytes(args[0] + ":,,")).withStopRow(Bytes.toBytes(args[0] + ";,,"));
      try (ResultScanner rows = connection.getTable(TableName.META_TABLE_NAME).getScanner(scan)) {
        for (Result row : rows) {
          RegionInfo region = RegionInfo.parseFromOrNull(row.getValue(info, Bytes.toBytes("regioninfo")));
          if (region != null && !region.isSplit()) {
            System.out.println(region.getTable().getQualifierAsString() + " " + Bytes.toString(row.getValue(info, Bytes.toBytes("server"))));
          }
        }
      }
    }
  }
}
