// Answers each line of standard input with one line, by the JDK's own classes. Tabs divide fields,
// and \N is null.
//
//   milliseconds, pattern, zone   the time as text, and the milliseconds that this is read back as
//   a URL                         scheme, host, port, path, query, fragment, and the text encoded
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Arrays;
import java.util.Locale;
import java.util.stream.Collectors;

public class JavaAnswers {
    static Object[] time(long milliseconds, String pattern, ZoneId zone) {
        DateTimeFormatter formatter = DateTimeFormatter.ofPattern(pattern, Locale.US).withZone(zone);
        String text = formatter.format(Instant.ofEpochMilli(milliseconds));
        try {
            return new Object[] {text, ZonedDateTime.parse(text, formatter).toInstant().toEpochMilli()};
        } catch (DateTimeException unreadable) {
            return new Object[] {text, null};
        }
    }

    static Object[] url(String text) {
        String encoded = URLEncoder.encode(text, StandardCharsets.UTF_8);
        try {
            URI uri = new URI(text);
            Integer port = uri.getPort() < 0 ? null : uri.getPort();
            return new Object[] {
                uri.getScheme(), uri.getHost(), port, uri.getPath(), uri.getQuery(), uri.getFragment(), encoded};
        } catch (URISyntaxException malformed) {
            return new Object[] {null, null, null, null, null, null, encoded};
        }
    }

    public static void main(String[] arguments) {
        new BufferedReader(new InputStreamReader(System.in)).lines().forEach(line -> {
            String[] fields = line.split("\t");
            Object[] answers =
                fields.length == 3 ? time(Long.parseLong(fields[0]), fields[1], ZoneId.of(fields[2])) : url(line);
            System.out.println(Arrays.stream(answers)
                                   .map(answer -> answer == null ? "\\N" : answer.toString())
                                   .collect(Collectors.joining("\t")));
        });
    }
}
