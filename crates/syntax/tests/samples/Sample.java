package app;

/** Documented. */
@Deprecated
public class Sample<T> {
    private static final int LIMIT = 3;
    int a, b;

    public Sample() {}

    @Override
    public void run() {
        int local = 1;
    }

    void run(int times) {}

    interface Listener { void heard(); }
    enum Mode { FAST, SLOW }
    record Point(int x) {}
}
