#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <thread>

#include "base/error.hpp"
#include "os/command.hpp"
#include "os/files.hpp"
#include "os/library.hpp"
#include "os/local_socket.hpp"
#include "os/self.hpp"

namespace muster::os {
namespace {

using namespace std::chrono_literals;

TEST(Loop, RunsPostsInOrderAndOnlyTheTimersThatAreKept) {
  Loop loop;
  std::string order;
  const Handle last = loop.after(2ms, [&] { loop.stop(); });
  Handle dropped = loop.after(0ms, [&] { order += "dropped"; });
  dropped.reset();
  loop.post([&] {
    loop.post([&] { order += 'c'; });
    order += 'a';
  });
  loop.post([&] { order += 'b'; });
  loop.run();
  EXPECT_EQ(order, "abc");
}

TEST(Loop, EndlessPostsDoNotStarveADescriptor) {
  Loop loop;
  const Pipe pipe = make_pipe();
  const std::function<void()> again = [&] { loop.post(again); };
  Handle watch;
  watch = loop.when_readable(pipe.reader.get(), [&] {
    watch.reset();
    loop.stop();
  });
  loop.post(again);
  loop.post([&] { write_all(pipe.writer.get(), "x"); });
  loop.run();
  EXPECT_FALSE(watch);
}

TEST(Loop, ThrowsWhatACallbackThrewAndNeverWaitsForNothing) {
  Loop loop;
  const Handle timer = loop.after(0ms, [] { throw std::range_error("thrown"); });
  EXPECT_THROW(loop.run(), std::range_error);
  EXPECT_THROW(loop.run(), Error);
}

TEST(Loop, TakesPostsFromOtherThreadsInOrder) {
  Loop loop;
  int done = 0;
  const std::jthread other([&, post = loop.poster()] {
    for (int number = 0; number < 1000; ++number) post([&, number] { EXPECT_EQ(done++, number); });
    post([&] { loop.stop(); });
  });
  loop.run();
  EXPECT_EQ(done, 1000);
}

TEST(LocalSocket, HasOneOwnerAndDiesWithIt) {
  const std::string prefix = "test-" + random_token(16) + "/";
  EXPECT_FALSE(connect_local(prefix + "door"));
  Fd door = listen_local(prefix + "door");
  EXPECT_TRUE(door && !listen_local(prefix + "door") && connect_local(prefix + "door"));
  EXPECT_EQ(list_local(prefix), std::vector<std::string>{"door"});
  door.close();
  EXPECT_FALSE(connect_local(prefix + "door"));
  EXPECT_THROW(listen_local(std::string(200, 'x')), UsageError);
}

class Files : public testing::Test {
 protected:
  [[nodiscard]] std::string at(const std::string& name) const { return folder.path() + "/" + name; }
  TemporaryFolder folder{testing::TempDir() + "files-" + random_token(8)};
};

TEST_F(Files, AreKeptFromOthers) {
  make_private_folder(at("folder"));
  make_private_folder(at("folder"));
  write_private_file(at("file"), "longer than the next");
  write_private_file(at("file"), "text");
  EXPECT_EQ(read_file(at("file")), "text");
  for (const char* const name : {"folder", "file"}) {
    struct stat info{};
    EXPECT_TRUE(::stat(at(name).c_str(), &info) == 0 && (info.st_mode & 077) == 0) << name;
  }
  EXPECT_THROW(read_file(at("folder")), UsageError);
  EXPECT_FALSE(try_read_file(at("missing")));
}

TEST_F(Files, LinksAreNeitherTrustedNorFollowed) {
  make_private_folder(at("precious"));
  write_private_file(at("precious/file"), "kept");
  make_private_folder(at("tree"));
  ASSERT_EQ(::symlink(at("precious").c_str(), at("tree/link").c_str()), 0);
  EXPECT_THROW(make_private_folder(at("tree/link")), Error);
  remove_tree(at("tree"));
  EXPECT_NE(::access(at("tree").c_str(), F_OK), 0);
  EXPECT_EQ(read_file(at("precious/file")), "kept");
}

TEST_F(Files, AProgramIsFoundOrGivesAShellsStatus) {
  const auto status_of = [&](const std::string& name) {
    try {
      find_program(name, {{"PATH", "/nowhere:" + folder.path()}}, "/");
      return 0;
    } catch (const Error& error) {
      return error.status();
    }
  };
  EXPECT_EQ(status_of("program"), status::not_found);
  write_private_file(at("program"), "#!/bin/sh\n");
  EXPECT_EQ(status_of(at("program")), status::not_executable);
  ::chmod(at("program").c_str(), 0700);
  EXPECT_EQ(status_of("program"), 0);
}

TEST(Library, AMissingFileOrSymbolIsAnError) {
  EXPECT_THROW(Library("libnothing-of-the-kind.so"), Error);
  EXPECT_THROW((void)Library("libc.so.6").symbol("nothing_of_the_kind"), Error);
}

}  // namespace
}  // namespace muster::os
