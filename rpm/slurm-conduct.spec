# `make rpm` defines conduct_version, and slurm_src, slurm_prefix and slurm_version for the Slurm
# that the packages are built for.

%global make_settings %{shrink:PREFIX=%{_prefix} SYSCONFDIR=%{_sysconfdir}/slurm
    PLUGINDIR=%{_libdir}/slurm WERROR= SLURM_SRC=%{slurm_src} SLURM_PREFIX=%{?slurm_prefix}}

%{?slurm_prefix:%global __brp_check_rpaths %{nil}}

%global common_description %{expand:
slurm-conduct turns a GPU lab's code of conduct into rules that Slurm applies
to every job, and that explain themselves to the person who broke one.}

Name:           slurm-conduct
Version:        %{conduct_version}
# Slurm's version is part of ours, so that a rebuild for a newer Slurm is an upgrade.
Release:        1.slurm%{slurm_version}%{?dist}
Summary:        Code of conduct for a Slurm cluster: command and policies
License:        GPL-2.0-or-later
Group:          System Environment/Base
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  gcc
BuildRequires:  make
BuildRequires:  pkgconfig(inih)
BuildRequires:  pkgconfig(json-c)
BuildRequires:  pkgconfig(libcurl)
BuildRequires:  pkgconfig(libmicrohttpd)
BuildRequires:  pkgconfig(libxxhash)
BuildRequires:  pkgconfig(lua) >= 5.4
BuildRequires:  scdoc
BuildRequires:  slurm-devel = %{slurm_version}
Requires:       slurm
# libcurl is loaded on first use, so rpm does not see it.
Requires:       libcurl.so.4()(64bit)

%description %{common_description}

This package has the rules, their settings, and the conduct command. It belongs
on controllers and login nodes, and on compute nodes that run sweeps.

%package controller
Summary:        Code of conduct for a Slurm cluster: controller plugin
Requires:       %{name}%{?_isa} = %{version}-%{release}
Requires:       slurm-slurmctld = %{slurm_version}
Recommends:     logrotate

%description controller %{common_description}

This package has the job_submit plugin. slurmctld loads only plugins that were
built for its own version, so the package requires exactly that version.

%package nodecheck
Summary:        Code of conduct for a Slurm cluster: node health check
Requires:       libcurl.so.4()(64bit)
Enhances:       slurm-slurmd

%description nodecheck %{common_description}

This package has nodecheck, a HealthCheckProgram that drains and undrains the
node, and measures the use of its GPUs. It belongs on compute nodes.

%package web
Summary:        Code of conduct for a Slurm cluster: job page
Requires:       %{name}%{?_isa} = %{version}-%{release}

%description web %{common_description}

This package has the page on which people write, check, submit and follow jobs.
It belongs on login nodes.

%prep
%autosetup

%build
%make_build all man %{make_settings} CFLAGS="%{optflags}" LDFLAGS="-pie %{?build_ldflags}" V=1

%install
%make_install PARTS='command plugin nodecheck web' %{make_settings} \
    CFLAGS="%{optflags}" LDFLAGS="-pie %{?build_ldflags}"
chmod 755 %{buildroot}%{_libdir}/slurm/job_submit_conduct.so
mkdir -p %{buildroot}/var/lib/slurm/conduct

%check
build/conduct rules --policies policies >/dev/null

%preun controller
# dnf would otherwise remove the plugin to make way for a newer Slurm.
if [ "$1" = 0 ] && grep -qsiE '^\s*JobSubmitPlugins\s*=([^#]*[,/]|\s*)conduct([,#[:space:]]|$)' \
    %{_sysconfdir}/slurm/*.conf; then
    echo "JobSubmitPlugins names conduct, so slurmctld would not start without it." >&2
    exit 1
fi

%files
%license LICENSE
%doc docs/*.md docs/images
%config(noreplace) %{_sysconfdir}/slurm/conduct.conf
%config(noreplace) %{_sysconfdir}/slurm/conduct.d
%{_bindir}/conduct
%{_bindir}/conduct-data
%{_bindir}/conduct-sweep
%{_datadir}/bash-completion/completions/conduct
%{_datadir}/slurm-conduct
%exclude %{_datadir}/slurm-conduct/web
%exclude %{_datadir}/slurm-conduct/shipped/nodecheck.conf
%exclude %{_datadir}/slurm-conduct/shipped/slurm-conduct-controller
%{_mandir}/man1/conduct.1*
%{_mandir}/man1/conduct-data.1*
%{_mandir}/man1/conduct-sweep.1*
%{_mandir}/man5/conduct.conf.5*

%files controller
%license LICENSE
%config(noreplace) %{_sysconfdir}/logrotate.d/slurm-conduct-controller
%{_libdir}/slurm/job_submit_conduct.so
%dir %attr(755, slurm, slurm) /var/lib/slurm/conduct

%files nodecheck
%license LICENSE
%config(noreplace) %{_sysconfdir}/slurm/nodecheck.conf
%{_sbindir}/nodecheck
%{_mandir}/man5/nodecheck.conf.5*
%{_mandir}/man8/nodecheck.8*

%files web
%{_bindir}/conduct-web
%{_datadir}/slurm-conduct/web
%{_mandir}/man1/conduct-web.1*
%{_prefix}/lib/systemd/system/conduct-web@.*

%changelog
* Sat Dec 26 2026 Slurmconduct maintainers <maintainers@users.noreply.slurmconduct.example> - 0.2.0
- Package the plugin, the conduct command, nodecheck and the job page.
