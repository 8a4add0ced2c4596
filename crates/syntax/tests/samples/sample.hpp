namespace app::core {

template <typename T>
class EXPORT_API Stack : public Base<T> {
    Q_OBJECT
public:
    MY_CONSTEXPR Stack() : size_{0}, top_(nullptr) {}
    ~Stack();
    void push(const T &item);
    const T &top() const NOEXCEPT { return *top_; }
    bool operator==(const Stack &other) const { return true; }
    operator bool() const { return size_; }
    enum class Mode { FAST, SLOW };

private:
    int size_;
};

template <class T>
void Stack<T>::push(const T &item) {
    auto raw = R"x(})x";
}

using Names = Stack<const char *>;
EXPORT_API int count(int a);
DWORD windows() { return 1'000; }

}

extern "C" {
struct Plain { int a; };
}
