/*
 * itt::request, and what the macros of ittscope.h need in C++. Include <ittscope.h> instead.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef ITT_TOP_SCOPE_CXX_H
#define ITT_TOP_SCOPE_CXX_H

/* The header may be included inside an extern "C" block. */
extern "C++" {

#include <type_traits>

namespace itt
{
namespace scope_detail
{
template <bool condition> using only_if = typename std::enable_if<condition, int>::type;
/* This tells the constructor request(name, domain) from request(parent, name). */
template <class Name> using only_name = only_if<!std::is_convertible<Name, itt_request>::value>;
} // namespace scope_detail
} // namespace itt

#ifdef INTEL_NO_ITTNOTIFY_API

namespace itt
{
/* Inline namespaces keep the linker from mixing requests built with the API on and off. */
inline namespace scope_off
{
class request
{
  public:
    request() noexcept = default;
    template <class Name, scope_detail::only_name<Name> = 0>
    explicit request(const Name &, const char * = nullptr) noexcept
    {
    }
    template <class Name> request(itt_request, const Name &, const char * = nullptr) noexcept
    {
    }
    request(request &&) noexcept = default;
    request &operator=(request &&) noexcept = default;
    /* A destructor with a body keeps a request from counting as an unused variable. */
    ~request()
    {
    } /* NOLINT(performance-trivially-destructible) */

    template <class Key, class Value> void tag(const Key &, const Value &) const noexcept
    {
    }
    void end() noexcept
    {
    }
    operator itt_request() const noexcept
    {
        return itt_request();
    }
};
} // namespace scope_off
} // namespace itt

#else

#include <string>

/*
 * The linker keeps one copy of an inline function, but each file must call its own static part.
 * So functions that make ITT calls are static or stay inside their shared object, and classes have
 * one name over our ittnotify.h and another over Intel's.
 */
#define ITT_SCOPE_LOCAL __attribute__((visibility("hidden")))
#ifdef ITT_TOP_ITTNOTIFY_H
#define ITT_SCOPE_NAMESPACE scope_on
#else
#define ITT_SCOPE_NAMESPACE scope_on_intel
#endif

#ifdef __cpp_constexpr_dynamic_alloc
#define ITT_SCOPE_CONSTEXPR_DESTRUCTOR constexpr
#else
#define ITT_SCOPE_CONSTEXPR_DESTRUCTOR
#endif

namespace itt
{
namespace scope_detail
{
/* Text with a size, such as std::string and std::string_view. */
template <class Text>
using only_text =
    decltype(std::string(std::declval<const Text &>().data(), std::declval<const Text &>().size()),
             0);

/* `terminated(text).c_str()` is valid to the end of the expression. Only a view is copied. */
struct borrowed {
    const char *text;
    const char *c_str() const noexcept
    {
        return text;
    }
};

inline borrowed terminated(const char *text) noexcept
{
    return {text};
}
inline borrowed terminated(const std::string &text) noexcept
{
    return {text.c_str()};
}
template <class Text, only_text<Text> = 0> std::string terminated(const Text &text)
{
    return std::string(text.data(), text.size());
}

static inline void send(itt_request owner, __itt_string_handle *key, const char *text)
{
    itt_scope_send_string(owner, key, text);
}

template <class Text, only_text<Text> = 0>
static void send(itt_request owner, __itt_string_handle *key, const Text &text)
{
    itt_scope_send_text(owner, key, text.data(), text.size());
}

template <class Integer, only_if<std::is_integral<Integer>::value && sizeof(Integer) <= 8> = 0>
static void send(itt_request owner, __itt_string_handle *key, Integer value)
{
    if (std::is_signed<Integer>::value)
        itt_scope_send_signed(owner, key, static_cast<long long>(value));
    else
        itt_scope_send_unsigned(owner, key, static_cast<unsigned long long>(value));
}

template <class Real, only_if<std::is_floating_point<Real>::value> = 0>
static void send(itt_request owner, __itt_string_handle *key, Real value)
{
    if (sizeof value <= sizeof(float))
        itt_scope_send_float(owner, key, static_cast<float>(value));
    else
        itt_scope_send_double(owner, key, static_cast<double>(value));
}

#ifdef __SIZEOF_INT128__
/* These are templates so that no other type converts to them. */
template <class Wide, only_if<std::is_same<Wide, __int128_t>::value> = 0>
static void send(itt_request owner, __itt_string_handle *key, Wide value)
{
    itt_scope_send_wide_signed(owner, key, value);
}

template <class Wide, only_if<std::is_same<Wide, __uint128_t>::value> = 0>
static void send(itt_request owner, __itt_string_handle *key, Wide value)
{
    itt_scope_send_wide_unsigned(owner, key, value);
}
#endif

template <class Enum, only_if<std::is_enum<Enum>::value> = 0>
static void send(itt_request owner, __itt_string_handle *key, Enum value)
{
    scope_detail::send(owner, key, static_cast<typename std::underlying_type<Enum>::type>(value));
}

inline namespace ITT_SCOPE_NAMESPACE
{
/* Ends a task with its block. */
class guard
{
  public:
    constexpr explicit guard(const __itt_domain *domain) noexcept : domain_(domain)
    {
    }
    guard(const guard &) = delete;
    guard &operator=(const guard &) = delete;
    ITT_SCOPE_LOCAL ITT_SCOPE_CONSTEXPR_DESTRUCTOR ~guard()
    {
        itt_scope_end(&domain_);
    }

  private:
    const __itt_domain *const domain_;
};
} // namespace ITT_SCOPE_NAMESPACE
} // namespace scope_detail

inline namespace ITT_SCOPE_NAMESPACE
{
/* An overlapped task with an id of its own. It ends when it is destroyed, on whichever thread. */
class request
{
  public:
    request() noexcept : state_()
    {
    }

    template <class Name, scope_detail::only_name<Name> = 0>
    ITT_SCOPE_LOCAL explicit request(const Name &name, const char *domain = ITT_DOMAIN)
        : request(itt_request(), name, domain)
    {
    }

    /* Begins a child of another request. Unlike ITT_TASK_OF, it may stay open across a co_await. */
    template <class Name>
    ITT_SCOPE_LOCAL request(itt_request parent, const Name &name, const char *domain = ITT_DOMAIN)
        : state_()
    {
        if (itt_scope_is_on())
            state_ =
                itt_scope_request_begin(domain, parent.id, scope_detail::terminated(name).c_str());
    }

    request(request &&other) noexcept : state_(other.release())
    {
    }

    ITT_SCOPE_LOCAL request &operator=(request &&other) noexcept
    {
        const itt_request taken = other.release();
        end();
        state_ = taken;
        return *this;
    }

    ITT_SCOPE_LOCAL ~request()
    {
        end();
    }

    template <class Key, class Value>
    ITT_SCOPE_LOCAL void tag(const Key &key, const Value &value) const
    {
        if (state_.domain)
            scope_detail::send(state_, itt_scope_find_name(scope_detail::terminated(key).c_str()),
                               value);
    }

    ITT_SCOPE_LOCAL void end() noexcept
    {
        itt_scope_request_end(&state_);
    }

    /* A copy for ITT_TASK_OF, which stays safe to use after the request has moved or ended. */
    operator itt_request() const noexcept
    {
        return state_;
    }

  private:
    itt_request release() noexcept
    {
        const itt_request released = state_;
        state_ = itt_request();
        return released;
    }

    itt_request state_;
};
} // namespace ITT_SCOPE_NAMESPACE
} // namespace itt

#endif
}

#endif
