import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.Json;
import java.io.FileReader;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/** Runs a connector and sends its events to Kafka, as Connect would. Takes a broker and a file. */
public class Capture {
    public static void main(String[] arguments) throws Exception {
        Properties settings = new Properties();
        settings.load(new FileReader(arguments[1]));
        var producer = new KafkaProducer<String, String>(
            Map.of("bootstrap.servers", arguments[0]), new StringSerializer(), new StringSerializer());
        DebeziumEngine.create(Json.class)
            .using(settings)
            .using((isWell, message, fault) -> {
                System.err.println(message + ": " + fault);
                Runtime.getRuntime().halt(1);
            })
            .notifying((events, committer) -> {
                for (ChangeEvent<String, String> event : events) {
                    producer.send(new ProducerRecord<>(event.destination(), event.key(), event.value()));
                }
                producer.flush();
                for (ChangeEvent<String, String> event : events) {
                    committer.markProcessed(event);
                }
                committer.markBatchFinished();
            })
            .build()
            .run();
    }
}
