import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.apache.avro.message.BinaryMessageDecoder;
import org.apache.avro.message.BinaryMessageEncoder;

/**
 * Apache Avro as the other side. Each line of input has "write" or "read", a framing, a schema and the data, with tabs
 * between them. Avro's JSON is written, and base64 is read. Each line of output has "= " and the result in base64.
 */
public class AvroPeer {
  static final byte[] REGISTRY_PREFIX = {0, 0, 0, 1, 2};

  static byte[] write(String framing, Schema schema, String json) throws Exception {
    Object datum = new GenericDatumReader<>(schema).read(null, DecoderFactory.get().jsonDecoder(schema, json));
    var out = new ByteArrayOutputStream();
    if (framing.equals("single-object")) {
      new BinaryMessageEncoder<>(GenericData.get(), schema).encode(datum, out);
      return out.toByteArray();
    }
    if (framing.equals("registry")) out.write(REGISTRY_PREFIX);
    // It gives each block of a list its size, which the single-object encoder does not.
    var encoder = EncoderFactory.get().blockingBinaryEncoder(out, null);
    new GenericDatumWriter<>(schema).write(datum, encoder);
    encoder.flush();
    return out.toByteArray();
  }

  static Object decode(String framing, Schema schema, byte[] bytes) throws Exception {
    if (framing.equals("single-object")) return new BinaryMessageDecoder<>(GenericData.get(), schema).decode(bytes);
    int start = framing.equals("registry") ? REGISTRY_PREFIX.length : 0;
    if (!ByteBuffer.wrap(bytes, 0, start).equals(ByteBuffer.wrap(REGISTRY_PREFIX, 0, start))) {
      throw new Exception("the prefix is wrong");
    }
    var decoder = DecoderFactory.get().binaryDecoder(bytes, start, bytes.length - start, null);
    Object datum = new GenericDatumReader<>(schema).read(null, decoder);
    if (!decoder.isEnd()) throw new Exception("bytes are left over");
    return datum;
  }

  static byte[] read(String framing, Schema schema, String base64) throws Exception {
    var out = new ByteArrayOutputStream();
    var encoder = EncoderFactory.get().jsonEncoder(schema, out);
    new GenericDatumWriter<>(schema).write(decode(framing, schema, Base64.getDecoder().decode(base64)), encoder);
    encoder.flush();
    return out.toByteArray();
  }

  public static void main(String[] args) throws Exception {
    for (String line : new String(System.in.readAllBytes(), StandardCharsets.UTF_8).split("\n")) {
      String[] parts = line.split("\t");
      Schema schema = new Schema.Parser().parse(parts[2]);
      byte[] result = parts[0].equals("write") ? write(parts[1], schema, parts[3]) : read(parts[1], schema, parts[3]);
      System.out.println("= " + Base64.getEncoder().encodeToString(result));
    }
  }
}
