// Limits how many bytes a second one client may read.
//   java -cp 'JARS/*' Quota.java BROKER CLIENT_ID RATE
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.quota.ClientQuotaAlteration;
import org.apache.kafka.common.quota.ClientQuotaEntity;

public class Quota {
    public static void main(String[] arguments) throws Exception {
        var client = new ClientQuotaEntity(Map.of(ClientQuotaEntity.CLIENT_ID, arguments[1]));
        var rate = new ClientQuotaAlteration.Op("consumer_byte_rate", Double.valueOf(arguments[2]));
        try (var admin = Admin.create(Map.of("bootstrap.servers", arguments[0]))) {
            admin.alterClientQuotas(List.of(new ClientQuotaAlteration(client, List.of(rate))))
                .all().get();
        }
    }
}
