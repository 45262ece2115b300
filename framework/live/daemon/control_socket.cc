#include "framework/live/daemon/control_socket.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <cstring>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "framework/model/status.h"
#include "framework/model/text.h"

namespace plugsched {
namespace {

constexpr int kMaxReplyBytes = 1 << 20;

// The first byte of a reply says whether an answer or an error follows.
constexpr char kAnswerMark = '+';
constexpr char kErrorMark = '-';

absl::StatusOr<sockaddr_un> SocketAddress(const std::string& path) {
  sockaddr_un address{AF_UNIX};
  if (path.size() >= sizeof(address.sun_path))
    return BadInput(Printable(path), " is too long to be the path of a socket");
  path.copy(address.sun_path, path.size());
  return address;
}

const sockaddr* Generic(const sockaddr_un& address) {
  return reinterpret_cast<const sockaddr*>(&address);
}

// SO_PASSCRED also makes Linux give a client's socket an address, to which the daemon can reply.
Descriptor CredentialSocket() {
  Descriptor opened(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const int on = 1;
  setsockopt(*opened, SOL_SOCKET, SO_PASSCRED, &on, sizeof(on));
  return opened;
}

}  // namespace

absl::Status ControlSocket::Open(const std::string& path) {
  PS_ASSIGN_OR_RETURN(const sockaddr_un address, SocketAddress(path));
  path_ = path;
  socket_ = CredentialSocket();
  setsockopt(*socket_, SOL_SOCKET, SO_SNDBUFFORCE, &kMaxReplyBytes, sizeof(kMaxReplyBytes));
  unlink(path.c_str());
  if (bind(*socket_, Generic(address), sizeof(address)) == 0 && chmod(path.c_str(), 0666) == 0)
    return absl::OkStatus();
  return BadInput("cannot make ", path, ": ", ErrorText(errno));
}

ControlSocket::~ControlSocket() {
  if (socket_) unlink(path_.c_str());
}

void ControlSocket::AnswerOne(const Handler& handler) const {
  std::array<char, 4096> text{};
  iovec body{text.data(), text.size()};
  sockaddr_un sender{};
  // This buffer has room only for the credentials, so a client cannot pass a descriptor in.
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(ucred))> ancillary{};
  msghdr request{&sender, sizeof(sender), &body, 1, ancillary.data(), ancillary.size()};
  const ssize_t length = recvmsg(*socket_, &request, 0);
  const cmsghdr* header = length > 0 ? CMSG_FIRSTHDR(&request) : nullptr;
  if (header == nullptr || header->cmsg_type != SCM_CREDENTIALS) return;
  ucred credentials{};
  std::memcpy(&credentials, CMSG_DATA(header), sizeof(credentials));
  const absl::StatusOr<std::string> answer =
      (request.msg_flags & MSG_TRUNC) != 0
          ? BadInput("the request is too long")
          : handler(absl::StrSplit(std::string(text.data(), length), '\0'), credentials.uid);
  const std::string reply =
      answer.ok() ? kAnswerMark + *answer : kErrorMark + std::string(answer.status().message());
  sendto(*socket_, reply.data(), reply.size(), 0, Generic(sender), request.msg_namelen);
}

absl::StatusOr<std::string> AskDaemon(const std::vector<std::string>& words,
                                      const std::string& socket_path) {
  constexpr int kTimeoutMs = 10'000;
  PS_ASSIGN_OR_RETURN(const sockaddr_un address, SocketAddress(socket_path));
  const Descriptor client = CredentialSocket();
  const std::string request = absl::StrJoin(words, std::string(1, '\0'));
  if (connect(*client, Generic(address), sizeof(address)) != 0)
    return BadInput("no plugsched daemon is running, so the kernel's own scheduler is in force");
  std::string reply(kMaxReplyBytes, '\0');
  pollfd watched{*client, POLLIN};
  const bool answered =
      send(*client, request.data(), request.size(), 0) > 0 && poll(&watched, 1, kTimeoutMs) > 0;
  const ssize_t length = answered ? recv(*client, reply.data(), reply.size(), 0) : 0;
  if (length <= 0) return BadInput("the daemon does not answer");
  if (reply.front() == kErrorMark) return BadInput(reply.substr(1, length - 1));
  return reply.substr(1, length - 1);
}

}  // namespace plugsched
