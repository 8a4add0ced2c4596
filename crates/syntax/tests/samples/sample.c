#include <stdio.h>
#define LIMIT 3
#define TWICE(x) \
	do { x; x; } while (0)

struct point {
	int x;
} __packed;

typedef struct node {
	struct inner { int a; } inner;
} node;

typedef int (*callback)(void *);
enum colour { RED, GREEN = 2 };
static int first = 1, *second;
static int tuned __read_mostly = 4;
extern int elsewhere;
static const struct ops table[] __initconst = { { "}" } };
static int __init start(void);

static int __init start(void)
{
	list_for_each(a, b) {
		puts("}"); /* } */
	}
}
EXPORT_SYMBOL(start);

NO_SEMICOLON(start)
NO_SEMICOLON(end)

__printf(1, 2)
struct point *__locked(const char *format, ...)
	__releases(&lock)
{
}

#ifdef FAST
int choice(void) { return 1; }
#else
int choice(void) { return 2; }
#endif

#ifdef WIDE
long split(long a) {
#else
int split(int a) {
#endif
	return a;
}

#if 0
It's not code {
#endif

SYSCALL_DEFINE1(close, unsigned int, fd)
{
}

void (*handler(int signal))(int) { return 0; }

int old(a, b)
	int a;
	char *b;
{
}
