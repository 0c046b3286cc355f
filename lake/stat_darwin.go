package lake

import "syscall"

func changeTime(stat *syscall.Stat_t) int64 { return stat.Ctimespec.Nano() }

func isLocal(string) bool { return false }

func statLocal(string) (v version, isFolder, ok bool) { return v, false, false }
