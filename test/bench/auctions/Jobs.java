import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;

/**
 * Runs Flink SQL jobs, one after another, in this process. Each argument is a job: settings as
 * `name=value`, tables, and last an INSERT, with semicolons between them. It prints the seconds of
 * CPU that each took from its submission on, which leaves out the planning.
 */
public class Jobs {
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
            long beforeNs = system.getProcessCpuTime();
            last.await();
            System.out.println((system.getProcessCpuTime() - beforeNs) / 1e9);
        }
        System.exit(0);
    }
}
