#include <lanepool.hpp>

#include <cassert>
#include <string>

struct Connection {
    std::string last;

    void query(const char *text)
    {
        last = text;
    }
};

int main()
{
    // EXAMPLE docs/c.md: lanepool::pool<Connection>
    assert(pool.acquire()->last == "SELECT 1");
}
