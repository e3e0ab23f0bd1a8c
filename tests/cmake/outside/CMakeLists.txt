cmake_minimum_required(VERSION 3.25)
project(outside CXX)

find_package(torchbook 0.1 REQUIRED)
add_executable(app main.cpp)
target_link_libraries(app PRIVATE torchbook::torchbook)
install(TARGETS app)
