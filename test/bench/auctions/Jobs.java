import com.sun.management.OperatingSystemMXBean;
import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;

/**
 * Runs Flink SQL jobs, one after another, in this process. Each argument is a job: settings as
 * `name=value`, tables, and last an INSERT, with semicolons between them. It prints the seconds of
 * CPU that each took from its submission on, which leaves out the planning, and those of the JIT
 * compiler among them.
 */
public class Jobs {
    /** It needs -XX:-UseDynamicNumberOfCompilerThreads, so that those threads never end. */
    static long compilerCpuNs() {
        long total = 0;
        for (File thread : new File("/proc/self/task").listFiles()) {
            try {
                Path folder = thread.toPath();
                if (Files.readString(folder.resolve("comm")).contains("CompilerThre")) {
                    String times = Files.readString(folder.resolve("schedstat"));
                    total += Long.parseLong(times.split(" ")[0]);
                }
            } catch (IOException ended) {
                continue;
            }
        }
        return total;
    }

    public static void main(String[] jobs) throws Exception {
        var system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
        for (String job : jobs) {
            TableEnvironment tables = TableEnvironment.create(EnvironmentSettings.inStreamingMode());
            TableResult last = null;
            for (String part : job.split(";")) {
                if (part.matches("[a-z.-]+=.*")) {
                    String[] setting = part.split("=", 2);
                    tables.getConfig().set(setting[0], setting[1]);
                } else {
                    last = tables.executeSql(part);
                }
            }
            long beforeNs = system.getProcessCpuTime(), compilerBeforeNs = compilerCpuNs();
            last.await();
            System.out.println((system.getProcessCpuTime() - beforeNs) / 1e9 + " "
                + (compilerCpuNs() - compilerBeforeNs) / 1e9);
        }
        System.exit(0);
    }
}
