#include "framework/live/daemon/control_socket.h"

#include <poll.h>
#include <sys/stat.h>

#include <cstring>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "framework/model/text.h"

namespace plugsched {
namespace {

constexpr sockaddr_un kControlAddress{AF_UNIX, "/run/plugsched.socket"};
constexpr int kLongestLetter = 1 << 20;
constexpr char kAnswerMark = '+';
constexpr char kRefusalMark = '-';

const sockaddr* ControlAddress() { return reinterpret_cast<const sockaddr*>(&kControlAddress); }

// Passing credentials also gives a client an address for the answer.
Descriptor CredentialSocket() {
  Descriptor opened(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const int on = 1;
  setsockopt(*opened, SOL_SOCKET, SO_PASSCRED, &on, sizeof(on));
  return opened;
}

}  // namespace

absl::Status ControlSocket::Open() {
  socket_ = CredentialSocket();
  setsockopt(*socket_, SOL_SOCKET, SO_SNDBUFFORCE, &kLongestLetter, sizeof(kLongestLetter));
  unlink(kControlAddress.sun_path);
  if (bind(*socket_, ControlAddress(), sizeof(kControlAddress)) == 0 &&
      chmod(kControlAddress.sun_path, 0666) == 0)
    return absl::OkStatus();
  return BadInput("cannot make ", kControlAddress.sun_path, ": ", ErrorText(errno));
}

ControlSocket::~ControlSocket() {
  if (socket_) unlink(kControlAddress.sun_path);
}

// There is room for the credentials alone, so no descriptor can be passed in.
void ControlSocket::AnswerOne(const Answerer& answerer) const {
  std::array<char, 4096> text{};
  iovec body{text.data(), text.size()};
  sockaddr_un sender{};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(ucred))> extra{};
  msghdr letter{&sender, sizeof(sender), &body, 1, extra.data(), extra.size()};
  const ssize_t length = recvmsg(*socket_, &letter, 0);
  const cmsghdr* header = length > 0 ? CMSG_FIRSTHDR(&letter) : nullptr;
  if (header == nullptr || header->cmsg_type != SCM_CREDENTIALS) return;
  ucred credentials{};
  std::memcpy(&credentials, CMSG_DATA(header), sizeof(credentials));
  const absl::StatusOr<std::string> answer =
      (letter.msg_flags & MSG_TRUNC) != 0
          ? BadInput("the request is too long")
          : answerer(absl::StrSplit(std::string(text.data(), length), '\0'), credentials.uid == 0);
  const std::string reply =
      answer.ok() ? kAnswerMark + *answer : kRefusalMark + std::string(answer.status().message());
  sendto(*socket_, reply.data(), reply.size(), 0, reinterpret_cast<const sockaddr*>(&sender),
         letter.msg_namelen);
}

absl::StatusOr<std::string> AskDaemon(const std::vector<std::string>& words) {
  constexpr int kTimeoutMs = 10'000;
  const Descriptor own = CredentialSocket();
  const std::string request = absl::StrJoin(words, std::string(1, '\0'));
  if (connect(*own, ControlAddress(), sizeof(kControlAddress)) != 0)
    return BadInput("no plugsched daemon is running, so the kernel's own scheduler is in force");
  std::string reply(kLongestLetter, '\0');
  pollfd watched{*own, POLLIN};
  const bool answered =
      send(*own, request.data(), request.size(), 0) > 0 && poll(&watched, 1, kTimeoutMs) > 0;
  const ssize_t length = answered ? recv(*own, reply.data(), reply.size(), 0) : 0;
  if (length <= 0) return BadInput("the daemon does not answer");
  if (reply.front() == kRefusalMark) return BadInput(reply.substr(1, length - 1));
  return reply.substr(1, length - 1);
}

}  // namespace plugsched
