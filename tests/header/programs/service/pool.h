/* A pool of one named thread, which runs what is posted to it in order. */
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <ittscope.h>
#include <mutex>
#include <thread>

class pool
{
  public:
    explicit pool(const char *name) : thread_([this, name] { work(name); })
    {
    }

    ~pool()
    {
        post(nullptr);
        thread_.join();
    }

    void post(std::function<void()> job)
    {
        const std::lock_guard<std::mutex> lock(mutex_);
        jobs_.push_back(std::move(job));
        posted_.notify_one();
    }

  private:
    void work(const char *name)
    {
        __itt_thread_set_name(name);
        while (const std::function<void()> job = take())
            job();
    }

    std::function<void()> take()
    {
        std::unique_lock<std::mutex> lock(mutex_);
        posted_.wait(lock, [this] { return !jobs_.empty(); });
        std::function<void()> job = std::move(jobs_.front());
        jobs_.pop_front();
        return job;
    }

    std::mutex mutex_;
    std::condition_variable posted_;
    std::deque<std::function<void()>> jobs_;
    std::thread thread_;
};
