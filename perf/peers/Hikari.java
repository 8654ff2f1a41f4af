import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.util.ConcurrentBag;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.reflect.Proxy;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.util.Arrays;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import javax.sql.DataSource;

/** HikariCP at the loops of src/run.rs, on the protocol of src/foreign.rs. */
public final class Hikari {
    private interface Pool {
        Object acquire() throws Exception;

        void release(Object lease) throws Exception;

        void close();
    }

    private static final class Entry implements ConcurrentBag.IConcurrentBagEntry {
        private static final AtomicIntegerFieldUpdater<Entry> STATE =
                AtomicIntegerFieldUpdater.newUpdater(Entry.class, "state");

        private volatile int state;

        /** Keeps neighbouring entries off each other's cache line, as real connections would. */
        private long pad0, pad1, pad2, pad3, pad4, pad5, pad6, pad7;
        private long pad8, pad9, pad10, pad11, pad12, pad13, pad14, pad15;

        @Override
        public boolean compareAndSet(int expected, int next) {
            return STATE.compareAndSet(this, expected, next);
        }

        @Override
        public void setState(int next) {
            state = next;
        }

        @Override
        public int getState() {
            return state;
        }
    }

    private static final class Bag implements Pool {
        private final ConcurrentBag<Entry> bag = new ConcurrentBag<>(waiting -> { });

        Bag(int slots) {
            for (int i = 0; i < slots; i++) {
                bag.add(new Entry());
            }
        }

        @Override
        public Object acquire() throws Exception {
            return bag.borrow(30, TimeUnit.SECONDS);
        }

        @Override
        public void release(Object lease) {
            bag.requite((Entry) lease);
        }

        @Override
        public void close() {
            bag.close();
        }
    }

    private static final class Source implements Pool {
        private final HikariDataSource source;

        Source(int slots, boolean checked) throws InterruptedException {
            // It validates only a connection that was idle for longer than this. 500 is the default.
            System.setProperty("com.zaxxer.hikari.aliveBypassWindowMs", checked ? "-1" : "500");
            HikariConfig config = new HikariConfig();
            config.setDataSource(stub(DataSource.class));
            config.setMaximumPoolSize(slots);
            config.setMaxLifetime(checked ? TimeUnit.MINUTES.toMillis(30) : 0);
            source = new HikariDataSource(config);
            while (source.getHikariPoolMXBean().getTotalConnections() < slots) {
                Thread.sleep(1);
            }
        }

        /** A driver whose every call succeeds and does nothing. */
        private static <T> T stub(Class<T> type) {
            Class<?>[] types = {type};
            return type.cast(Proxy.newProxyInstance(Hikari.class.getClassLoader(), types,
                    (self, method, arguments) -> {
                        Class<?> result = method.getReturnType();
                        if (result == boolean.class) {
                            String name = method.getName();
                            return !name.equals("isClosed") && !name.equals("isReadOnly");
                        }
                        if (result == int.class) {
                            return 0;
                        }
                        return result == Connection.class ? stub(Connection.class) : null;
                    }));
        }

        @Override
        public Object acquire() throws Exception {
            return source.getConnection();
        }

        @Override
        public void release(Object lease) throws Exception {
            ((Connection) lease).close();
        }

        @Override
        public void close() {
            source.close();
        }
    }

    private static final int BATCH = 256;

    private final Pool pool;
    private final String loop;
    private final long parameter;
    private final long[] arrivals;
    private final AtomicInteger next = new AtomicInteger();
    private final long zero = System.nanoTime() + 20_000_000;
    private volatile boolean stop;

    private Hikari(Pool pool, String loop, long parameter, long[] arrivals) {
        this.pool = pool;
        this.loop = loop;
        this.parameter = parameter;
        this.arrivals = arrivals;
    }

    private static void sleepUntil(long time) {
        for (long now = System.nanoTime(); now < time; now = System.nanoTime()) {
            LockSupport.parkNanos(time - now);
        }
    }

    private static void hitOnce(Pool pool) throws Exception {
        for (int i = 0; i < BATCH; i++) {
            pool.release(pool.acquire());
        }
    }

    private static void hitMany(Pool pool, Object[] leases) throws Exception {
        for (int i = 0; i < BATCH; i++) {
            for (int at = 0; at < leases.length; at++) {
                leases[at] = pool.acquire();
            }
            for (int at = leases.length - 1; at >= 0; at--) {
                pool.release(leases[at]);
            }
        }
    }

    private void spin() throws Exception {
        Object lease = pool.acquire();
        long end = System.nanoTime() + parameter;
        while (System.nanoTime() < end) {
            continue;
        }
        pool.release(lease);
    }

    private void serve(long since, LongStream.Builder waits) throws Exception {
        Object lease = pool.acquire();
        long now = System.nanoTime();
        waits.add(now - since);
        sleepUntil(now + parameter);
        pool.release(lease);
    }

    private long work(LongStream.Builder waits) throws Exception {
        long pairs = 0;
        switch (loop) {
            case "hit", "checked" -> {
                Object[] leases = new Object[(int) parameter];
                for (; !stop; pairs += BATCH * parameter) {
                    if (parameter == 1) {
                        hitOnce(pool);
                    } else {
                        hitMany(pool, leases);
                    }
                }
            }
            case "spin" -> {
                for (; !stop; pairs++) {
                    spin();
                }
            }
            case "sleep" -> {
                for (; !stop; pairs++) {
                    serve(System.nanoTime(), waits);
                }
            }
            case "open" -> {
                for (int at; (at = next.getAndIncrement()) < arrivals.length; pairs++) {
                    sleepUntil(zero + arrivals[at]);
                    serve(zero + arrivals[at], waits);
                }
            }
            default -> throw new IllegalArgumentException("no loop " + loop);
        }
        return pairs;
    }

    private static String line(LongStream numbers) {
        return numbers.mapToObj(Long::toString).collect(Collectors.joining(" "));
    }

    private void run(int count, long time) throws Exception {
        Thread[] threads = new Thread[count];
        long[] served = new long[count];
        long[] began = new long[count];
        long[] ended = new long[count];
        LongStream.Builder[] waits = new LongStream.Builder[count];
        CyclicBarrier start = new CyclicBarrier(count + 1);
        for (int i = 0; i < count; i++) {
            int me = i;
            waits[me] = LongStream.builder();
            threads[me] = new Thread(() -> {
                try {
                    start.await();
                    began[me] = System.nanoTime();
                    served[me] = work(waits[me]);
                    ended[me] = System.nanoTime();
                } catch (Exception error) {
                    error.printStackTrace();
                    System.exit(1);
                }
            });
            threads[me].start();
        }
        start.await();
        sleepUntil(System.nanoTime() + time);
        stop = true;
        for (Thread thread : threads) {
            thread.join();
        }
        pool.close();
        long first = Arrays.stream(began).min().orElseThrow();
        System.out.println(Arrays.stream(ended).max().orElseThrow() - first);
        System.out.println(line(Arrays.stream(served)));
        System.out.println(line(Arrays.stream(waits).flatMapToLong(LongStream.Builder::build)));
    }

    public static void main(String[] arguments) throws Exception {
        var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = input.readLine()) != null; ) {
            String[] words = line.split(" ");
            long[] numbers = Arrays.stream(words).skip(2).mapToLong(Long::parseLong).toArray();
            int slots = (int) numbers[1];
            boolean checked = words[1].equals("checked");
            Pool pool = words[0].equals("bag") ? new Bag(slots) : new Source(slots, checked);
            long[] arrivals = Arrays.copyOfRange(numbers, 4, numbers.length);
            new Hikari(pool, words[1], numbers[3], arrivals).run((int) numbers[0], numbers[2]);
        }
    }
}
