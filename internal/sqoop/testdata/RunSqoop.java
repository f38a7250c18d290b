import java.io.PrintStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Arrays;
import org.apache.hadoop.conf.Configuration;
import org.apache.sqoop.Sqoop;

/**
 * Runs many of Sqoop's command lines in one JVM. Each line of the given file is a folder and a command
 * line, separated by tabs. The folder gets the generated classes, the standard output and the exit status.
 */
public class RunSqoop {
  public static void main(String[] args) throws Exception {
    ClassLoader base = RunSqoop.class.getClassLoader();
    for (String line : Files.readAllLines(Paths.get(args[0]))) {
      String[] words = line.split("\t", -1);
      Path dir = Files.createDirectories(Paths.get(words[0]));
      System.err.println("running " + dir);
      Thread.currentThread().setContextClassLoader(new URLClassLoader(new URL[] {dir.toUri().toURL()}, base));
      Configuration conf = new Configuration();
      conf.set("mapreduce.client.completion.pollinterval", "20");
      conf.set("mapreduce.client.progressmonitor.pollinterval", "20");
      conf.set("mapreduce.task.io.sort.mb", "4");
      conf.set("hadoop.tmp.dir", dir + "/tmp");
      conf.set("mapreduce.jobtracker.staging.root.dir", dir + "/tmp");
      int status = 1;
      try (PrintStream out = new PrintStream(dir + "/stdout", "UTF-8")) {
        System.setOut(out);
        status = Sqoop.runTool(Arrays.copyOfRange(words, 1, words.length), conf);
      } catch (RuntimeException e) {
        e.printStackTrace();
      }
      Files.write(dir.resolve("status"), Integer.toString(status).getBytes());
    }
    System.exit(0);
  }
}
