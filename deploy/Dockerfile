# From the repository's root: docker build -f deploy/Dockerfile -t cascade .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION=dev
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /cascade ./cmd/cascade
RUN mkdir -p /writable/data /writable/tmp

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /cascade /usr/local/bin/cascade
COPY --from=build --chown=65532:65532 /writable/ /
USER 65532:65532
ENV PATH=/usr/local/bin CASCADE_LISTEN=:8080 CASCADE_DATA_DIR=/data
EXPOSE 8080 8443
ENTRYPOINT ["cascade"]
CMD ["serve"]
