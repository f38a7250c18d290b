import java.util.Map;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * Adds exam 5 to school 79 of examples/school.sql. Its column "failed" is NULL.
 *
 * <pre>java -cp "$(hbase classpath)" PutExam.java NAMESPACE columns|versions</pre>
 */
public class PutExam {
  static final byte[] EXAM = Bytes.toBytes("exam");
  static final byte[] INDEX = Bytes.toBytes("i");
  static final byte[] NULL_VERSION = {(byte) 0xFF};

  public static void main(String[] args) throws Exception {
    int id = 5;
    String schoolKey = String.format("%010d", 79), examKey = String.format("%010d", id);
    Map<String, String> values = Map.of("id", "5", "school_id", "79", "passed", "12", "total", "15", "type_id", "1");

    Put exam = new Put(Bytes.toBytes(schoolKey));
    if (args[1].equals("versions")) {
      // The exam's key is the timestamp, and every column is written, NULL too.
      values.forEach((column, value) -> exam.addColumn(EXAM, Bytes.toBytes(column), id, Bytes.toBytes(value)));
      exam.addColumn(EXAM, Bytes.toBytes("failed"), id, NULL_VERSION);
    } else {
      // The exam's key begins the qualifier, and NULL is no cell.
      values.forEach((column, value) -> exam.addColumn(EXAM, Bytes.toBytes(examKey + "#" + column), Bytes.toBytes(value)));
    }

    // The index finds the exam by its own key. It is written second, so that it never points at nothing.
    Put line = new Put(Bytes.toBytes(examKey))
        .addColumn(INDEX, Bytes.toBytes("row"), Bytes.toBytes(schoolKey))
        .addColumn(INDEX, Bytes.toBytes("child"), Bytes.toBytes(examKey));

    try (Connection connection = ConnectionFactory.createConnection();
        Table schools = connection.getTable(TableName.valueOf(args[0], "school"));
        Table index = connection.getTable(TableName.valueOf(args[0], "exam_by_id"))) {
      schools.put(exam);
      index.put(line);
    }
  }
}
