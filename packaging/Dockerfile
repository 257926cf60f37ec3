# In the repository root, run: docker build -f packaging/Dockerfile -t skillmcp .
FROM golang:1.27-trixie AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY internal internal
COPY skills skills
RUN go build -trimpath -ldflags '-s -w' -o /skillmcp ./cmd/skillmcp

FROM debian:trixie-slim
# git and ssh are for sync, Python for scripts, and the fonts for PDFs without embedded fonts.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates fonts-noto-cjk git openssh-client python3 \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --create-home skillmcp \
 && install -d -o skillmcp /data
COPY --from=build /skillmcp /usr/local/bin/
COPY LICENSE /usr/share/doc/skillmcp/
ENV SKILLMCP_STORE=/data/store XDG_CACHE_HOME=/data/cache
USER 10001
EXPOSE 8080
ENTRYPOINT ["skillmcp"]
