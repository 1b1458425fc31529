#!/usr/bin/env bash
# Unpacks the etcd 3.5 of Debian 13 as FOLDER/usr/bin/etcd, on Debian 12 or later. It installs nothing, and leaves the
# system's package lists alone.
set -euo pipefail
mkdir -p "${1:?usage: unpack-etcd.sh FOLDER}"/{lists/partial,cache,none}
cd "$1"

mirror=$(apt-get indextargets --no-release-info --format "\$(REPO_URI)" "Identifier: Packages" | grep '/debian/$' | sed -n 1p)
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" >sources.list
apt=(
  apt-get -qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o "Dir::Etc::SourceParts=$PWD/none"
  -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD/cache" -o Acquire::Languages=none
)
"${apt[@]}" update
"${apt[@]}" download etcd-server
dpkg-deb --extract etcd-server_*.deb .
usr/bin/etcd --version | grep '^etcd Version: 3\.5\.'
