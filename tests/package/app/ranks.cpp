// Starts MPI without naming its header or its library.
#include <cotan/distributed.h>

#include <iostream>

int main() { std::cout << cotan::distributed::Communicator::world().size() << '\n'; }
