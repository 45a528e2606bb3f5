# The archive's files go in as they are, wherever this is built.
%global __os_install_post %{nil}
%global debug_package %{nil}
%global _build_id_links none
%global _buildhost localhost
# Forms that every RHEL 8 reads, in FIPS mode too.
%global _binary_payload w6.gzdio
%global _binary_filedigest_algorithm 8

Name: jobwarden
Version: %{archive_version}
Release: 1
Summary: Guards long jobs against GPU heat, and accounts for what they use
License: Apache-2.0, and those in /usr/share/licenses/jobwarden/BUNDLED
Source0: jobwarden-%{version}-linux-%{_target_cpu}.tar.gz
Source1: 90-jobwarden.preset

# The bundled libraries are private: no other package's needs may be met by them.
AutoReqProv: no
Requires: glibc >= 2.28
# For the hooks.
Requires: bash, coreutils, sed, util-linux
Requires(preun): findutils
Recommends: ca-certificates, tzdata

%description
jobwarden pauses a job while its GPU is too hot, and reports on its use of
CPUs, memory, power, networks and GPUs. This package also has hooks for Slurm
and PBS, and systemd units, which it does not enable or start.

%install
umask 022
mkdir -p %{buildroot}/usr %{buildroot}/etc/jobwarden
cd %{buildroot}/usr
tar -xzf %{SOURCE0} --strip-components=1 --no-same-owner
share/jobwarden/relocate /usr
rm -r share/jobwarden/relocate share/jobwarden/templates
install -D -m 644 %{SOURCE1} lib/systemd/system-preset/90-jobwarden.preset
mv share/jobwarden/systemd lib/systemd/system
gzip -9n share/man/man1/*
# Of the folders, only those of our name are ours.
find %{buildroot} -mindepth 1 '(' -name jobwarden -o ! -type d ')' -prune -printf '/%%P\n' \
  >%{_builddir}/files

%files -f %{_builddir}/files

%post
# Starts and restarts nothing: the services need a store first, and after an upgrade `db migrate`.
if [ -d /run/systemd/system ]; then systemctl daemon-reload || true; fi

%preun
# The number of versions that remain is 0 unless this is an upgrade.
if [ "$1" = 0 ] && [ -d /run/systemd/system ]; then
  (cd /usr/lib/systemd/system && systemctl disable --now jobwarden-*) || true
fi
# Python writes these when root imports the helpers.
find /usr/share/jobwarden -name __pycache__ -prune -exec rm -r '{}' + || true

%postun
# The spool and the files in /etc/jobwarden are the site's, and stay.
if [ -d /run/systemd/system ]; then systemctl daemon-reload || true; fi
