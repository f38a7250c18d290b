import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * Reads a school of examples/school.sql with all its exams in one Get.
 *
 * <pre>java -cp "$(hbase classpath)" GetSchool.java NAMESPACE 78</pre>
 */
public class GetSchool {
  static final byte[] SCHOOL = Bytes.toBytes("school");
  static final byte[] EXAM = Bytes.toBytes("exam");
  static final byte[] NULL_VERSION = {(byte) 0xFF};

  public static void main(String[] args) throws Exception {
    byte[] key = Bytes.toBytes(String.format("%010d", Integer.parseInt(args[1])));
    try (Connection connection = ConnectionFactory.createConnection();
        Table table = connection.getTable(TableName.valueOf(args[0], "school"))) {
      Result row = table.get(new Get(key).readAllVersions());
      System.out.println(Bytes.toString(row.getValue(SCHOOL, Bytes.toBytes("name"))));

      Map<Long, Map<String, String>> exams = new TreeMap<>();
      for (Cell cell : row.rawCells()) {
        byte[] value = CellUtil.cloneValue(cell);
        if (!CellUtil.matchingFamily(cell, EXAM) || Arrays.equals(value, NULL_VERSION)) {
          continue;
        }
        // Folded as columns, the qualifier is KEY#COLUMN. Folded as versions, the key is the timestamp.
        String[] parts = Bytes.toString(CellUtil.cloneQualifier(cell)).split("#");
        long id = parts.length == 2 ? Long.parseLong(parts[0]) : cell.getTimestamp();
        exams.computeIfAbsent(id, k -> new TreeMap<>()).put(parts[parts.length - 1], Bytes.toString(value));
      }
      exams.forEach((id, columns) -> System.out.println("exam " + id + ": " + columns));
    }
  }
}
