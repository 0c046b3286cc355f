import java.net.InetAddress;
import java.net.ServerSocket;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.metastore.TUGIBasedProcessor;
import org.apache.hadoop.hive.thrift.TUGIContainingTransport;
import org.apache.thrift.protocol.TBinaryProtocol;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;

/** Serves Hive's own handler on loopback. HiveMetaStore.main can only listen on every interface. */
public class Metastore {
  public static void main(String[] args) throws Exception {
    // Standard input ends when the parent does, however it dies.
    var watcher = new Thread(() -> {
      try {
        System.in.read();
      } catch (java.io.IOException ended) {
        // That is an end too.
      }
      Runtime.getRuntime().halt(0);
    });
    watcher.setDaemon(true);
    watcher.start();

    // Standard output is kept for the address, and the log goes to standard error.
    var out = System.out;
    System.setOut(System.err);

    var conf = new HiveConf(HiveMetaStore.HMSHandler.class);
    for (String setting : args) {
      String[] parts = setting.split("=", 2);
      conf.set(parts[0], parts[1]);
    }
    var handler = HiveMetaStore.newRetryingHMSHandler(new HiveMetaStore.HMSHandler("test", conf, false), conf);
    var socket = new ServerSocket(0, 50, InetAddress.getByName("127.0.0.1"));
    var server = new TThreadPoolServer(new TThreadPoolServer.Args(new TServerSocket(socket))
        .transportFactory(new TUGIContainingTransport.Factory())
        .processor(new TUGIBasedProcessor<>(handler))
        .protocolFactory(new TBinaryProtocol.Factory()));
    out.println("listening on 127.0.0.1:" + socket.getLocalPort());
    server.serve();
  }
}
