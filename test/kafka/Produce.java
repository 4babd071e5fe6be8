// Writes the lines of standard input with Java's producer, once in each codec, in large batches.
//   java -cp 'JARS/*' Produce.java BROKER TOPIC CODEC...
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.Arrays;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

public class Produce {
    public static void main(String[] arguments) {
        var lines = new BufferedReader(new InputStreamReader(System.in)).lines().toList();
        var text = new StringSerializer();
        for (String codec : Arrays.copyOfRange(arguments, 2, arguments.length)) {
            Map<String, Object> settings = Map.of("bootstrap.servers", arguments[0],
                "compression.type", codec, "batch.size", 900_000, "linger.ms", 10_000);
            try (var producer = new KafkaProducer<>(settings, text, text)) {
                lines.forEach(line -> producer.send(new ProducerRecord<>(arguments[1], line)));
            }
        }
    }
}
