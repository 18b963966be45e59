// A std::list that sorting has scattered, and a std::vector beside it.
#include <cstdio>
#include <list>
#include <vector>

struct Order {
    unsigned id;
    double price;
    char note[24];
};

__attribute__((noinline)) static double total(const std::list<Order> &orders)
{
    double sum = 0;
    for (const Order &order : orders)
        sum += order.price;
    return sum;
}

int main()
{
    std::list<Order> orders;
    std::vector<Order> copies;
    for (unsigned i = 0; i < 20000; i++) {
        orders.push_back({i * 2654435761u, 1.0, ""}); // the list's nodes
        copies.push_back(orders.back());              // the vector
    }
    orders.sort([](const Order &a, const Order &b) { return a.id < b.id; });
    double sum = 0;
    for (int round = 0; round < 20; round++) {
        orders.front().price = round;
        sum += total(orders);
    }
    std::printf("%g\n", sum);
}
